// An Asio server on loopback. Of its 12 clients, 5 have hung up, 4 are silent, and 3 have asked it to wait.
#include <utility>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <vector>

#include "stopping.hpp"

namespace asio = boost::asio;
using asio::awaitable, asio::use_awaitable, asio::ip::tcp;

static int reading, delayed, closed;

awaitable<char> read_command(tcp::socket& socket) {
  char command;
  ++reading;
  co_await socket.async_read_some(asio::buffer(&command, 1), use_awaitable);  // read_command
  co_return command;
}

awaitable<void> delay(tcp::socket& socket) {
  asio::steady_timer timer(socket.get_executor(), std::chrono::hours(1));
  ++delayed;
  co_await timer.async_wait(use_awaitable);  // delay
}

awaitable<void> session(tcp::socket socket) {
  try {
    for (;;) {
      co_await read_command(socket);  // session reads
      co_await delay(socket);  // session delays
    }
  } catch (const boost::system::system_error&) {
    ++closed;
  }
}

awaitable<void> listener(tcp::acceptor& acceptor) {
  for (;;) {
    tcp::socket socket = co_await acceptor.async_accept(use_awaitable);  // listener
    asio::co_spawn(acceptor.get_executor(), session(std::move(socket)), asio::detached);
  }
}

int main() {
  asio::io_context io;
  tcp::acceptor acceptor(io, {asio::ip::address_v4::loopback(), 0});
  asio::co_spawn(io, listener(acceptor), asio::detached);
  std::vector<tcp::socket> clients;
  for (int i = 0; i < 12; ++i) clients.emplace_back(io).connect(acceptor.local_endpoint());
  while (reading < 12) io.run_one();
  for (int i = 0; i < 3; ++i) clients[i].send(asio::buffer("w", 1));
  clients.erase(clients.end() - 5, clients.end());
  while (delayed < 3 || closed < 5) io.run_one();
  io.poll();
  stop();
}
