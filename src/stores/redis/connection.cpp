#include "stores/redis/connection.hpp"

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/connect.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <future>
#include <thread>

#include "splitkey/algebra/error.hpp"
#include "splitkey/algebra/quote.hpp"
#include "stores/redis/node_status.hpp"

namespace splitkey::detail::redis {
namespace {

using asio::use_awaitable;

/// A fault that another try would meet again.
class Hopeless : public StoreError {
 public:
  using StoreError::StoreError;
};

Status classify_socket_error(const boost::system::error_code& code) {
  if (code == asio::error::connection_refused || code == asio::error::host_not_found)
    return Status::unreachable;
  // The peer rejected the TLS handshake, or does not speak TLS.
  const int reason = ERR_GET_REASON(static_cast<unsigned>(code.value()));
  const bool is_tls_rejection =
      code.category() == asio::error::get_ssl_category() &&
      (reason >= SSL_AD_REASON_OFFSET || reason == SSL_R_WRONG_VERSION_NUMBER);
  return is_tls_rejection ? Status::failed : Status::unsent;
}

using Endpoints = asio::ip::tcp::resolver::results_type;

// A look-up cannot be interrupted, so it gets a thread that nobody has to wait for.
std::future<Endpoints> look_up(const Address& node) {
  std::packaged_task<Endpoints()> task([node] {
    asio::io_context io;
    return asio::ip::tcp::resolver(io).resolve(host_of(node), port_of(node));
  });
  std::future<Endpoints> found = task.get_future();
  std::thread(std::move(task)).detach();
  return found;
}

}  // namespace

Connection::Connection(asio::io_context& io, const Settings& settings, asio::ssl::context* tls,
                       Address node)
    : settings_(settings), tls_(tls), node_(std::move(node)), socket_(io), buffer_(32 << 10) {}

void Connection::start(Pipeline& pipeline) {
  busy_ = true;
  abandoned_ = false;
  due_ = Clock::now() + (socket_.is_open() ? settings_.reply_timeout : settings_.connect_timeout);
  asio::co_spawn(socket_.get_executor(), converse(pipeline), asio::detached);
}

void Connection::note_progress() {
  if (!abandoned_) due_ = Clock::now() + settings_.reply_timeout;
}

void Connection::abandon() {
  abandoned_ = true;
  due_ = Clock::time_point::max();
  boost::system::error_code ignored;
  static_cast<void>(socket_.close(ignored));  // NOLINT(bugprone-unused-return-value)
}

asio::awaitable<void> Connection::converse(Pipeline& pipeline) {
  const bool is_pooled = socket_.is_open();
  try {
    if (!is_pooled) co_await open();
    note_progress();
    co_await talk(pipeline);
  } catch (const boost::system::system_error& error) {
    pipeline.error = (pipeline.sent ? "no answer from " : "cannot reach ") + printable(node_) +
                     ": " + (abandoned_ ? "timed out" : error.code().message());
    pipeline.error_status = classify_socket_error(error.code());
    pipeline.met_closed_connection = is_pooled && !abandoned_;
  } catch (const std::exception& error) {
    pipeline.error = printable(node_) + " " + error.what();
    if (dynamic_cast<const Hopeless*>(&error) != nullptr) pipeline.error_status = Status::failed;
  }
  if (!pipeline.error.empty()) abandon();
  busy_ = false;
}

asio::awaitable<void> Connection::open() {
  std::future<Endpoints> found = look_up(node_);
  asio::steady_timer pause(socket_.get_executor());
  while (!abandoned_ &&
         found.wait_for(std::chrono::microseconds{200}) != std::future_status::ready) {
    pause.expires_after(std::chrono::milliseconds{1});
    co_await pause.async_wait(use_awaitable);
  }
  if (abandoned_) throw boost::system::system_error(asio::error::timed_out);
  const Endpoints endpoints = found.get();
  co_await asio::async_connect(socket_, endpoints, use_awaitable);
  socket_.set_option(asio::ip::tcp::no_delay(true));
  reader_.reset(redisReaderCreate());
  if (tls_ != nullptr) co_await secure();
  co_await greet();
}

asio::awaitable<void> Connection::secure() {
  SSL* const ssl = secure_.emplace(socket_, *tls_).native_handle();
  const std::string host = host_of(node_);
  X509_VERIFY_PARAM* const check = SSL_get0_param(ssl);
  if (X509_VERIFY_PARAM_set1_ip_asc(check, host.c_str()) != 1) {
    if (SSL_set1_host(ssl, host.c_str()) != 1) throw Hopeless("has a name that TLS cannot check");
    SSL_ctrl(ssl, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
             const_cast<char*>(host.c_str()));
  }
  try {
    co_await secure_->async_handshake(asio::ssl::stream_base::client, use_awaitable);
  } catch (const boost::system::system_error&) {
    const long verdict = SSL_get_verify_result(ssl);
    if (verdict == X509_V_OK) throw;
    throw Hopeless(std::string("has a certificate that is not accepted: ") +
                   X509_verify_cert_error_string(verdict));
  }
}

// The server's own words are not passed on for AUTH, since some errors quote the arguments.
asio::awaitable<void> Connection::greet() {
  Pipeline greeting;
  if (settings_.password) {
    Command login{"AUTH"};
    if (!settings_.user.empty()) login.add(settings_.user);
    greeting.add(login.add(*settings_.password));
  }
  if (settings_.database != 0) greeting.add(Command{"SELECT"}.add_numbers(settings_.database));
  greeting.add({"INFO", "memory"});
  co_await talk(greeting);

  const std::string_view info = text_of(*greeting.answers.back());
  for (const Answer& answer : greeting.answers) {
    if (is_passing(text_of(*answer))) throw StoreError("is busy, loading, or has too many clients");
  }
  if (settings_.password && is_error(*greeting.answers.front())) {
    throw Hopeless("refused the user name or password");
  }
  if (info.starts_with("NOAUTH"))
    throw Hopeless("needs a password; write redis://USER:PASSWORD@HOST");
  if (settings_.database != 0 && is_error(*greeting.answers[greeting.count - 2])) {
    throw Hopeless("has no database " + std::to_string(settings_.database));
  }
  if (info.starts_with("DENIED")) throw Hopeless("is in protected mode");
  if (const std::string error = check_eviction_policy(info, settings_); !error.empty())
    throw Hopeless(error);
}

asio::awaitable<void> Connection::talk(Pipeline& pipeline) {
  pipeline.sent = true;
  for (asio::const_buffer left = asio::buffer(pipeline.bytes); left.size() > 0;) {
    if (secure_) {
      left += co_await secure_->async_write_some(left, use_awaitable);
    } else {
      left += co_await socket_.async_write_some(left, use_awaitable);
    }
    if (left.size() > 0) note_progress();
  }
  while (pipeline.answers.size() < pipeline.count) {
    void* answer = nullptr;
    if (redisReaderGetReply(reader_.get(), &answer) != REDIS_OK) {
      throw Hopeless("does not speak the Redis protocol");
    }
    if (answer != nullptr) {
      pipeline.answers.emplace_back(static_cast<redisReply*>(answer));
      continue;
    }
    std::size_t size = 0;
    if (secure_) {
      size = co_await secure_->async_read_some(asio::buffer(buffer_), use_awaitable);
    } else {
      size = co_await socket_.async_read_some(asio::buffer(buffer_), use_awaitable);
    }
    redisReaderFeed(reader_.get(), buffer_.data(), size);
    note_progress();
  }
}

}  // namespace splitkey::detail::redis
