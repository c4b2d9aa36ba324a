#include "stores/redis/network.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "splitkey/algebra/error.hpp"
#include "stores/redis/connection.hpp"

namespace splitkey::detail::redis {
namespace {

constexpr std::size_t kMostLines = 32;

/// One connection to each node, for one caller at a time.
class Line {
 public:
  void exchange(Pipelines& pipelines, Clock::time_point deadline, const Settings& settings,
                asio::ssl::context* tls) {
    busy_.clear();
    for (auto& [node, pipeline] : pipelines) {
      busy_.push_back(&connections_.try_emplace(node, io_, settings, tls, node).first->second);
      busy_.back()->start(pipeline);
    }
    for (io_.restart(); !io_.stopped();) {
      const Clock::time_point now = Clock::now();
      Clock::time_point wake = now + std::chrono::seconds{1};
      for (Connection* connection : busy_) {
        const Clock::time_point due = std::min(connection->due(), deadline);
        if (!connection->busy()) continue;
        due <= now ? connection->abandon() : static_cast<void>(wake = std::min(wake, due));
      }
      io_.run_until(wake);
    }
  }

 private:
  asio::io_context io_{1};
  std::map<Address, Connection> connections_;
  std::vector<Connection*> busy_;
};

std::unique_ptr<asio::ssl::context> tls_context(const Settings& settings) try {
  if (!settings.tls) return nullptr;
  using Context = asio::ssl::context;
  auto tls = std::make_unique<Context>(Context::tls_client);
  SSL_CTX_set_min_proto_version(tls->native_handle(), TLS1_2_VERSION);
  tls->set_verify_mode(Context::verify_peer);
  settings.ca_file ? tls->load_verify_file(*settings.ca_file) : tls->set_default_verify_paths();
  if (settings.certificate_file) {
    tls->use_certificate_chain_file(*settings.certificate_file);
    tls->use_private_key_file(settings.key_file.value_or(*settings.certificate_file), Context::pem);
  }
  return tls;
} catch (const boost::system::system_error& error) {
  throw StoreError(std::string("cannot read the URL's ca, cert or key file: ") + error.what());
}

}  // namespace

class Network::Pool {
 public:
  explicit Pool(const Settings& settings) : settings_(settings), tls_(tls_context(settings)) {}

  void exchange(Pipelines& pipelines, Clock::time_point deadline) {
    std::string error = "all connections to the store were busy until the timeout";
    try {
      if (const std::shared_ptr<Line> line = borrow(deadline)) {
        return line->exchange(pipelines, deadline, settings_, tls_.get());
      }
    } catch (const boost::system::system_error& failure) {
      error = "cannot open a connection: " + failure.code().message();
    }
    for (auto& [node, pipeline] : pipelines) pipeline.error = error;
  }

 private:
  std::shared_ptr<Line> borrow(Clock::time_point deadline) {
    std::unique_lock lock(mutex_);
    if (idle_.empty() && lines_.size() < kMostLines) {
      idle_.push_back(lines_.emplace_back(std::make_unique<Line>()).get());
    }
    if (!returned_.wait_until(lock, deadline, [&] { return !idle_.empty(); })) return nullptr;
    Line* const line = idle_.back();
    idle_.pop_back();
    lock.unlock();
    return {line, [this](Line* used) {
              const std::scoped_lock relock(mutex_);
              idle_.push_back(used);
              returned_.notify_one();
            }};
  }

  const Settings& settings_;
  std::unique_ptr<asio::ssl::context> tls_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Line>> lines_;
  std::vector<Line*> idle_;
};

Network::Network(const Settings& settings) : pool_(std::make_unique<Pool>(settings)) {}

Network::~Network() = default;

void Network::exchange(Pipelines& pipelines, Clock::time_point deadline) {
  pool_->exchange(pipelines, deadline);
}

}  // namespace splitkey::detail::redis
