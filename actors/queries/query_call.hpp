#pragma once

#include "partita/actors/calls/bulk_call.hpp"
#include "partita/processors/query/filter.hpp"
#include "partita/processors/query/reader.hpp"

namespace partita::detail {

/// Runs a query's `Reader` on every partition. `Whole` takes each slice with `absorb(bytes)`, and
/// then gives the result with `finish()`.
template <class Reader, class Whole>
class query_call final : public gathering,
                         public promised<decltype(std::declval<Whole&>().finish())> {
public:
  using result = decltype(std::declval<Whole&>().finish());

  explicit query_call(Whole whole) : whole_(std::move(whole)) {}

  /// `spec` is what the reader is made from.
  static std::shared_ptr<promised<result>> start(const map_core& map, manner how, const auto& spec,
                                                 const packed_filter& predicate, Whole whole) {
    auto made = std::make_shared<query_call>(std::move(whole));
    made->submit(map, how, predicate.type, [&](gathering& parts) {
      auto all = parts.make_parts(map, wire::shape::scan, &Reader::type(),
                                  packed("query", spec) + predicate.bytes);
      if (predicate.looks_up)
        for (const auto& each : all)
          each->work.place = wire::work::look_up;
      return all;
    });
    return made;
  }

private:
  completion& end() noexcept override { return *this; }
  void absorb(const call& /*from*/, std::string_view bytes) override { whole_.absorb(bytes); }
  void wrap_up() override { this->value.emplace(whole_.finish()); }

  Whole whole_;
};

template <class T>
struct all_items {
  std::vector<T> items;

  void absorb(std::string_view bytes) {
    for (iarchive in{bytes}; !in.at_end();)
      items.push_back(in.read<T>());
  }
  std::vector<T> finish() { return std::move(items); }
};

template <class Op, class Item>
struct all_accumulators {
  using accumulator = accumulator_of<Op, Item>;

  Op op;
  std::optional<accumulator> so_far = {};

  void absorb(std::string_view bytes) {
    if (bytes.empty())
      return;
    auto more = from_bytes<accumulator>(bytes);
    if (so_far)
      op.combine(*so_far, std::move(more));
    else
      so_far.emplace(std::move(more));
  }

  auto finish() {
    if constexpr (needs_items<Op>)
      return so_far ? std::optional{finish_of(op, std::move(*so_far))} : std::nullopt;
    else
      return finish_of(op, so_far ? std::move(*so_far) : start_of<Item>(op));
  }
};

} // namespace partita::detail
