#include "stores/dynamo/service.hpp"

#include <curl/curl.h>

#include <algorithm>
#include <list>
#include <new>
#include <utility>

#include "base/backoff.hpp"
#include "splitkey/algebra/error.hpp"
#include "stores/dynamo/failures.hpp"

namespace splitkey::detail::dynamo {
namespace {

constexpr std::size_t kMostAtOnce = 32;

template <class T, auto kFree>
struct Owned : std::unique_ptr<T, decltype(kFree)> {
  explicit Owned(T* made) : std::unique_ptr<T, decltype(kFree)>(made, kFree) {
    if (made == nullptr) throw std::bad_alloc();
  }
};

Status classify_connection_failure(CURLcode result) {
  if (result == CURLE_PEER_FAILED_VERIFICATION) return Status::failed;
  const bool is_unreachable =
      result == CURLE_COULDNT_CONNECT || result == CURLE_COULDNT_RESOLVE_HOST;
  return is_unreachable ? Status::unreachable : Status::unsent;
}

/// One call on its way.
class Transfer {
 public:
  Transfer(CURLM* multi, Call& call, const Settings& settings, const AwsCredentials& credentials,
           std::chrono::milliseconds patience)
      : multi_(multi), call_(call), body_('{' + call.members + '}') {
    add_header("X-Amz-Target: DynamoDB_20120810." + std::string(call.action));
    if (!credentials.session_token.empty())
      add_header("X-Amz-Security-Token: " + credentials.session_token);
    set(CURLOPT_HTTPHEADER, headers_.get());
    set(CURLOPT_URL, settings.endpoint.c_str());
    set(CURLOPT_AWS_SIGV4, ("aws:amz:" + settings.region + ":dynamodb").c_str());
    set(CURLOPT_USERNAME, credentials.access_key_id.c_str());
    set(CURLOPT_PASSWORD, credentials.secret_access_key.c_str());
    set(CURLOPT_POSTFIELDS, body_.c_str());
    set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT_MS, long{settings.connect_timeout.count()});
    set(CURLOPT_TIMEOUT_MS, long{std::min(patience, settings.reply_timeout).count()});
    set(CURLOPT_WRITEFUNCTION, &take);
    set(CURLOPT_WRITEDATA, &call.answer);
    set(CURLOPT_PREREQFUNCTION, &before_sending);
    set(CURLOPT_PREREQDATA, &sent_);
    curl_multi_add_handle(multi, easy_.get());
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() { curl_multi_remove_handle(multi_, easy_.get()); }

  [[nodiscard]] CURL* handle() const { return easy_.get(); }

  void finish(CURLcode result, const Settings& settings, const AwsCredentials& credentials) {
    if (result == CURLE_OK) {
      long http_status = 0;
      curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &http_status);
      if (http_status != 200) explain_failure(call_, http_status, settings, credentials);
      return;
    }
    call_.status = sent_ ? Status::lost : classify_connection_failure(result);
    call_.error =
        (sent_ ? "no answer from " : "cannot reach ") + settings.endpoint + ": " +
        curl_easy_strerror(result == CURLE_ABORTED_BY_CALLBACK ? CURLE_GOT_NOTHING : result);
  }

 private:
  template <class Value>
  void set(CURLoption option, Value value) {
    if (const CURLcode code = curl_easy_setopt(easy_.get(), option, value); code != CURLE_OK)
      throw StoreError(std::string("libcurl refused an option: ") + curl_easy_strerror(code));
  }

  void add_header(const std::string& line) {
    if (curl_slist_append(headers_.get(), line.c_str()) == nullptr) throw std::bad_alloc();
  }

  static std::size_t take(char* bytes, std::size_t /*one*/, std::size_t size, void* answer) try {
    static_cast<std::string*>(answer)->append(bytes, size);
    return size;
  } catch (const std::bad_alloc&) {
    return 0;
  }

  // libcurl sends a request again if a reused connection dies. The answer to that copy, a throttle
  // say, would hide that the first may have applied.
  static int before_sending(void* sent, char* /*to*/, char* /*from*/, int /*to_port*/,
                            int /*from_port*/) {
    return std::exchange(*static_cast<bool*>(sent), true) ? CURL_PREREQFUNC_ABORT
                                                          : CURL_PREREQFUNC_OK;
  }

  CURLM* multi_;
  Call& call_;
  std::string body_;
  bool sent_ = false;
  Owned<curl_slist, curl_slist_free_all> headers_{
      curl_slist_append(nullptr, "Content-Type: application/x-amz-json-1.0")};
  Owned<CURL, curl_easy_cleanup> easy_{curl_easy_init()};
};

AwsCredentials checked(AwsCredentials credentials) {
  const std::string sent = credentials.access_key_id + credentials.session_token;
  if (std::ranges::any_of(sent, [](unsigned char c) { return c <= ' ' || c > '~'; }))
    throw InvalidArgument("the access key id or session token has a space or control character");
  return credentials;
}

}  // namespace

/// Open connections, for one thread at a time.
class Service::Connections {
 public:
  Connections() { curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, long{kMostAtOnce}); }

  void exchange(std::span<Call> calls, const Settings& settings, Clock::time_point deadline) {
    const AwsCredentials credentials = checked(settings.credentials());
    std::list<Transfer> open;
    while (!calls.empty() || !open.empty()) {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
      for (; !calls.empty() && open.size() < kMostAtOnce; calls = calls.subspan(1)) {
        if (left.count() <= 0) {
          calls.front().error = settings.endpoint + " did not answer in time";
          continue;
        }
        open.emplace_back(multi_.get(), calls.front(), settings, credentials, left);
        calls.front().status = Status::done;
      }
      int count = 0;
      if (curl_multi_perform(multi_.get(), &count) != CURLM_OK) throw std::bad_alloc();
      const std::size_t before = open.size();
      while (const CURLMsg* ended = curl_multi_info_read(multi_.get(), &count)) {
        const auto transfer = std::ranges::find(open, ended->easy_handle, &Transfer::handle);
        transfer->finish(ended->data.result, settings, credentials);
        open.erase(transfer);
      }
      if (before > 0 && open.size() == before)
        curl_multi_poll(multi_.get(), nullptr, 0, 1'000, nullptr);
    }
  }

 private:
  Owned<CURLM, curl_multi_cleanup> multi_{curl_multi_init()};
};

Service::Service(Settings settings) : settings_(std::move(settings)) {
  static const CURLcode kStarted = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (kStarted != CURLE_OK) throw StoreError("libcurl cannot start");
}

Service::~Service() = default;

void Service::exchange(std::span<Call> calls, Clock::time_point deadline) {
  for (Call& call : calls) call.status = Status::unsent;
  try {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) idle_.push_back(std::make_unique<Connections>());
    std::unique_ptr<Connections> connections = std::move(idle_.back());
    idle_.pop_back();
    lock.unlock();
    connections->exchange(calls, settings_, deadline);
    lock.lock();
    idle_.push_back(std::move(connections));
  } catch (const std::exception& error) {
    for (Call& call : calls) {
      call.status = call.status == Status::unsent ? Status::failed : Status::stranded;
      call.error = std::string("cannot call DynamoDB: ") + error.what();
    }
  }
}

Call Service::insist(const Call& call, Clock::time_point deadline) {
  Backoff backoff(std::chrono::duration_cast<Micros>(deadline - Clock::now()));
  for (;;) {
    Call copy = call;
    exchange({&copy, 1}, deadline);
    if (!worth_retrying(copy.status) || !backoff.wait_for_retry(true)) return copy;
  }
}

}  // namespace splitkey::detail::dynamo
