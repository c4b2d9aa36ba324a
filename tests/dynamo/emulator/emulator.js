// dynalite on loopback, behind a proxy that adds what it lacks: checks of signatures and of the
// documented limits, a budget of write units for each partition key, and faults.
//
//     node emulator.js PORT
//
// The action Control takes a table's name with new rules for it, and answers with its tallies.
'use strict';
const crypto = require('node:crypto');
const http = require('node:http');
const dynalite = require('dynalite');

const backend = dynalite({createTableMs: 0});
const agent = new http.Agent({keepAlive: true});
const tables = new Map();

function tableNamed(name) {
  if (!tables.has(name)) {
    const rules = {units: 0, refill: 0, reason: 'KeyRange', lost: 0, errors: 0, unavailable: 0,
      unprocessed: 0, page: 0, read_failure: null};
    tables.set(name, {rules, buckets: new Map(), sizes: new Map(), tallies: {}, seed: 1});
  }
  return tables.get(name);
}

function count(table, what, by = 1) {
  table.tallies[what] = (table.tallies[what] ?? 0) + by;
}

function chance(table, percent) {
  table.seed = table.seed * 48271 % 2147483647;
  return table.seed % 100 < percent;
}

function failure(status, name, message, more = {}) {
  return {status, body: {__type: 'com.amazonaws.dynamodb.v20120810#' + name, message, ...more}};
}

// An id's secret is "secret-" and the id. An id that begins with "temporary" needs its token.
function badSignature(request, text) {
  const [, id, scope, signed, signature] =
      /^AWS4-HMAC-SHA256 Credential=(\w+)\/(\S+), SignedHeaders=(\S+), Signature=(\w+)$/
          .exec(request.headers.authorization ?? '') ?? [];
  if (!id) return failure(400, 'MissingAuthenticationTokenException', 'Not signed');
  const hash = (data) => crypto.createHash('sha256').update(data).digest('hex');
  const hmac = (key, data) => crypto.createHmac('sha256', key).update(data).digest();
  const names = signed.split(';');
  const headers = names.map((name) => `${name}:${request.headers[name]}\n`).join('');
  const canonical = ['POST', request.url, '', headers, signed, hash(text)].join('\n');
  const key = scope.split('/').reduce(hmac, 'AWS4secret-' + id);
  const toSign = ['AWS4-HMAC-SHA256', request.headers['x-amz-date'], scope, hash(canonical)];
  const covered = Object.keys(request.headers)
      .every((name) => names.includes(name) || (name !== 'host' && !name.startsWith('x-amz-')));
  if (hmac(key, toSign.join('\n')).toString('hex') !== signature || !covered ||
      !scope.endsWith('/local-1/dynamodb/aws4_request')) {
    return failure(400, 'InvalidSignatureException', 'The signature does not match.\n' + canonical);
  }
  if (id.startsWith('temporary') && request.headers['x-amz-security-token'] !== 'token-' + id) {
    return failure(400, 'ExpiredTokenException', 'The security token is expired');
  }
  return null;
}

function sizeOf(item) {
  const sizeOfValue = ({N, B}) =>
    N === undefined ? Buffer.from(B, 'base64').length : Math.ceil(N.length / 2) + 1;
  return Object.entries(item).reduce((sum, [name, value]) => sum + name.length + sizeOfValue(value), 0);
}

function forward(request, body) {
  return new Promise((resolve, reject) => {
    const {'content-length': _, ...headers} = request.headers;
    const options = {agent, host: '127.0.0.1', port: backend.address().port, method: 'POST', headers};
    http.request(options, async (answer) => {
      resolve({status: answer.statusCode, body: JSON.parse(await textOf(answer))});
    }).on('error', reject).end(JSON.stringify(body));
  });
}

async function textOf(stream) {
  const pieces = [];
  for await (const piece of stream) pieces.push(piece);
  return Buffer.concat(pieces).toString();
}

// A write costs a unit for each KB of the item, before or after, even if its condition fails.
async function write(table, request, body) {
  const expressions = [body.UpdateExpression ?? '', body.ConditionExpression ?? ''];
  if (expressions.some((expression) => expression.length > 4096)) {
    return failure(400, 'ValidationException', 'Expression size has exceeded the maximum');
  }
  const key = (body.Key ?? body.Item).k.B;
  const unitsNow = () => Math.max(1, Math.ceil((table.sizes.get(key) ?? 0) / 1024));
  const {units, refill, reason} = table.rules;
  if (!table.buckets.has(key)) table.buckets.set(key, {left: units, at: Date.now()});
  const bucket = table.buckets.get(key);
  bucket.left = Math.min(units, bucket.left + refill * (Date.now() - bucket.at) / 1000);
  bucket.at = Date.now();
  const before = unitsNow();
  if (units > 0 && bucket.left < before) {
    count(table, 'throttled');
    return failure(400, 'ProvisionedThroughputExceededException', 'Throughput exceeded',
        {ThrottlingReasons: [{reason: `TableWrite${reason}ThroughputExceeded`}]});
  }
  bucket.left -= before;
  const answer = await forward(request, body);
  const item = body.Item ?? answer.body.Attributes;
  if (answer.status === 200) table.sizes.set(key, sizeOf(item));
  const charged = Math.max(before, unitsNow());
  bucket.left -= charged - before;
  count(table, 'write_units', charged);
  return answer;
}

async function read(table, name, request, body) {
  const wanted = body.RequestItems[name];
  if (wanted.ConsistentRead !== true) return failure(400, 'ValidationException', 'A weak read');
  if (table.rules.read_failure) return failure(400, table.rules.read_failure, 'A read was refused');
  const skipped = wanted.Keys.filter(() => chance(table, table.rules.unprocessed));
  if (skipped.length === wanted.Keys.length) {
    return failure(400, 'ProvisionedThroughputExceededException', 'Throughput exceeded');
  }
  if (wanted.Keys.length <= 100) wanted.Keys = wanted.Keys.filter((key) => !skipped.includes(key));
  count(table, 'items_read', wanted.Keys.length);
  count(table, 'unprocessed', skipped.length);
  const answer = await forward(request, body);
  if (skipped.length > 0) {
    const more = answer.body.UnprocessedKeys?.[name]?.Keys ?? [];
    answer.body.UnprocessedKeys = {[name]: {Keys: [...skipped, ...more]}};
  }
  return answer;
}

// Gives null in place of a reply that is to be lost.
async function answerTo(request, text) {
  const refusal = badSignature(request, text);
  if (refusal) return refusal;
  const action = request.headers['x-amz-target'].split('.')[1];
  const body = JSON.parse(text);
  const name = body.TableName ?? Object.keys(body.RequestItems)[0];
  const table = tableNamed(name);
  if (action === 'Control') {
    if ('units' in body) table.buckets.clear();
    Object.assign(table.rules, body);
    return {status: 200, body: table.tallies};
  }
  if (chance(table, table.rules.unavailable)) {
    count(table, 'unavailable');
    return {status: 503, html: '<html><body>Service Unavailable</body></html>'};
  }
  if (action === 'Scan' && table.rules.page > 0) body.Limit = table.rules.page;
  const answer = await (action === 'BatchGetItem' ? read(table, name, request, body) :
      ['PutItem', 'UpdateItem'].includes(action) ? write(table, request, body) : forward(request, body));
  if (chance(table, table.rules.errors)) return failure(500, 'InternalServerError', 'A fault');
  if (!chance(table, table.rules.lost)) return answer;
  count(table, 'lost');
  return null;
}

const proxy = http.createServer(async (request, response) => {
  const answer = await textOf(request).then((text) => answerTo(request, text))
      .catch((error) => failure(400, 'EmulatorFault', String(error)));
  if (answer === null) return request.socket.destroy();
  response.writeHead(answer.status, {'content-type': answer.html ? 'text/html' : 'application/x-amz-json-1.0'});
  response.end(answer.html ?? JSON.stringify(answer.body));
});
proxy.keepAliveTimeout = backend.keepAliveTimeout = 0;
backend.listen(0, '127.0.0.1', () => {
  proxy.listen(Number(process.argv[2]), '127.0.0.1', () => console.log('ready'));
});
