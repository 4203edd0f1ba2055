// Not every kernel has netem, so loopback's packets are routed through a TUN device and back.

#include "delay_line.hpp"

#include "../support/child.hpp"

#include <fcntl.h>
#include <linux/if.h>
#include <linux/if_tun.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <deque>
#include <fstream>
#include <thread>

namespace partita::apps {
namespace {

using steady = std::chrono::steady_clock;

constexpr const char* set_up = R"(
  ip link set lo up
  ip link set slow mtu 65000 txqueuelen 10000 up
  for setting in accept_local route_localnet; do echo 1 >/proc/sys/net/ipv4/conf/slow/$setting; done
  for device in all slow; do echo 0 >/proc/sys/net/ipv4/conf/$device/rp_filter; done
  ip route add default dev slow src 127.0.0.1 table 1
  ip rule add priority 1 iif lo lookup 1
  ip rule add priority 2 lookup local
  ip rule delete priority 0
  echo ready)";

int checked(int result, const char* what) {
  if (result < 0)
    throw std::system_error{errno, std::generic_category(), what};
  return result;
}

[[noreturn]] void relay(int device, steady::duration delay) {
  prctl(PR_SET_TIMERSLACK, 1);
  std::deque<std::pair<steady::time_point, std::string>> held;
  for (std::string packet(1U << 16U, 0);;) {
    const auto wait = held.empty() ? std::chrono::milliseconds{999} : held[0].first - steady::now();
    const timespec timeout{0, std::max<long>(0, wait.count())};
    pollfd input{device, POLLIN, 0};
    ppoll(&input, 1, &timeout, nullptr);
    for (ssize_t size = 0; (size = read(device, packet.data(), packet.size())) > 0;)
      held.emplace_back(steady::now() + delay, packet.substr(0, static_cast<std::size_t>(size)));
    for (; !held.empty() && held[0].first <= steady::now(); held.pop_front())
      std::ignore = write(device, held[0].second.data(), held[0].second.size());
  }
}

} // namespace

void enter_slow_network(std::chrono::duration<double, std::milli> delay) {
  const auto user = getuid();
  checked(unshare(CLONE_NEWUSER | CLONE_NEWNET), "cannot make a network namespace");
  std::ofstream{"/proc/self/uid_map"} << "0 " << user << " 1";
  const int device =
      checked(open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC), "cannot open /dev/net/tun");
  ifreq request{};
  request.ifr_flags = IFF_TUN | IFF_NO_PI;
  std::string_view{"slow"}.copy(request.ifr_name, IFNAMSIZ);
  checked(ioctl(device, TUNSETIFF, &request), "cannot make a TUN device");
  child{{"sh", "-ec", set_up}}.read_line();
  std::thread{relay, device, std::chrono::duration_cast<steady::duration>(delay)}.detach();
}

} // namespace partita::apps
