#include "partita/actors/net/outlet.hpp"

namespace partita::detail {

void outlet::attach(member_id peer, std::shared_ptr<link> line, const wire::message& first) {
  const std::scoped_lock lock{mutex_};
  peer_ = peer;
  writer_ = std::make_shared<writer>();
  writer_->line = std::move(line);
  wire::write_frame(queued_, first);
  backlog_ = queued_.size();
}

void outlet::detach() {
  const std::scoped_lock lock{mutex_};
  peer_ = {};
  writer_ = nullptr;
  types_.reset();
  queued_.reset(0);
  backlog_ = 0;
}

void outlet::send(member_id peer, const wire::message& what) {
  const std::scoped_lock lock{mutex_};
  if (peer != peer_)
    return;
  const auto before = queued_.size();
  wire::write_frame(queued_, what);
  const auto added = queued_.size() - before;
  const auto backlog = backlog_.load(std::memory_order_relaxed) + added;
  backlog_.store(backlog, std::memory_order_release);
  if (backlog > limits::link_backlog_bytes && backlog - added <= limits::link_backlog_bytes)
    writer_->line->close_soon("it has stopped reading what it is sent");
}

void outlet::flush() noexcept {
  if (backlog_.load(std::memory_order_acquire) == 0)
    return;
  std::unique_lock lock{mutex_};
  if (queued_.empty())
    return;
  writer_->is_wanted_again = writer_->is_busy;
  if (std::exchange(writer_->is_busy, true))
    return;
  const auto out = writer_;
  out->bytes.swap(queued_);
  lock.unlock();
  write(out);
}

void outlet::set_types(std::vector<type_id> types) {
  const std::scoped_lock lock{mutex_};
  types_ = std::move(types);
}

bool outlet::may_know(type_id type) const noexcept {
  const std::scoped_lock lock{mutex_};
  return !types_ || std::ranges::binary_search(*types_, type);
}

// NOLINTNEXTLINE(bugprone-exception-escape): only running out of memory throws
void outlet::write(const std::shared_ptr<writer>& out) noexcept {
  // A caller's thread writes what it found and one more batch. Then the reading thread takes over.
  for (int batches = 0; batches < 2; ++batches) {
    if (!std::exchange(out->is_sealed, true))
      out->line->seal(out->bytes);
    const auto count = out->line->write_some(out->bytes.view().substr(out->written));
    if (!count)
      return;
    out->written += *count;
    if (out->written != out->bytes.size())
      break;
    out->bytes.reset(4 * limits::slice_bytes);
    out->written = 0;
    out->is_sealed = false;
    const std::scoped_lock lock{mutex_};
    if (out != writer_)
      return;
    backlog_.store(queued_.size(), std::memory_order_release);
    out->is_busy = std::exchange(out->is_wanted_again, false) && !queued_.empty();
    if (!out->is_busy)
      return;
    out->bytes.swap(queued_);
  }
  out->line->when_writable([this, out] { write(out); });
}

std::size_t outlet_set::open(member_id peer, std::shared_ptr<link> line,
                             const wire::message& first) {
  const auto number = static_cast<std::size_t>(
      std::ranges::find_if(peers_, [](const auto& id) { return id == member_id{}; }) -
      peers_.begin());
  if (number == capacity)
    throw error{errc::overloaded, "too many nodes are connected"};
  if (!outlets_[number]) {
    outlets_[number] = std::make_unique<outlet>();
    size_ = number + 1;
  }
  outlets_[number]->attach(peer, std::move(line), first);
  peers_[number] = peer;
  return number;
}

void outlet_set::close(std::size_t number) {
  peers_[number] = {};
  outlets_[number]->detach();
}

} // namespace partita::detail
