#pragma once

// A sort has two steps: every processor sorts runs of its items, and one merges all the runs.

#include "partita/processors/jobs/context.hpp"
#include "partita/processors/jobs/outbox.hpp"

#include <algorithm>

namespace partita::detail {

template <class T, class Less>
class run_sorting {
public:
  static constexpr bool is_fused = true;
  using output = std::vector<owned_item<T>>;

  explicit run_sorting(Less less) : less_(std::move(less)) {}

  void process(T&& item, outbox<output>& out) {
    constexpr std::size_t run_bytes = 256 * limits::kib;
    auto owned = own(std::move(item));
    const auto weight = weight_of(owned);
    if (bytes_ + weight > run_bytes)
      complete(out);
    bytes_ += weight;
    run_.push_back(std::move(owned));
  }

  void complete(outbox<output>& out) {
    std::sort(run_.begin(), run_.end(),
              less_); // NOLINT(modernize-use-ranges): it asks less of `Less`
    bytes_ = 0;
    if (!run_.empty())
      out.push(std::exchange(run_, {}));
  }

private:
  Less less_;
  output run_;
  std::size_t bytes_ = 0;
};

template <class T, class Less>
class run_merging {
public:
  explicit run_merging(Less less) : less_(std::move(less)) {}

  void init(const processor_context& context) { context_ = &context; }

  void process(std::vector<T>&& items) {
    std::size_t bytes = 0;
    for (const auto& item : items)
      bytes += weight_of(item);
    context_->hold(bytes);
    heap_.push_back({std::move(items), 0, bytes});
    std::ranges::push_heap(heap_, is_later());
  }

  bool complete(outbox<T>& out) {
    while (!heap_.empty() && !out.full()) {
      std::ranges::pop_heap(heap_, is_later());
      auto& least = heap_.back();
      out.push(std::move(least.items[least.next++]));
      if (least.next != least.items.size()) {
        std::ranges::push_heap(heap_, is_later());
      } else {
        context_->release(least.bytes);
        heap_.pop_back();
      }
    }
    return heap_.empty();
  }

private:
  struct run {
    std::vector<T> items;
    std::size_t next;
    std::size_t bytes;
  };

  auto is_later() {
    return [this](const run& a, const run& b) { return less_(b.items[b.next], a.items[a.next]); };
  }

  Less less_;
  const processor_context* context_ = nullptr;
  std::vector<run> heap_;
};

} // namespace partita::detail
