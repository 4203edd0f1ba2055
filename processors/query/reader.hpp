#pragma once

// What a query does with the entries that pass its predicate, with its own types erased.

#include "partita/processors/pipeline/aggregates.hpp"
#include "partita/processors/query/indexes.hpp"

namespace partita::detail {

/// One is made for each slice.
template <class K, class V>
class row_reader : public any_routine {
public:
  virtual void take(const std::pair<K, V>& row, buffer& out) = 0;
  virtual void finish(buffer& /*out*/) {}
};

// A projection gives an item for a row.

struct whole_rows {
  const auto& operator()(const auto& row) const { return row; }
};
struct row_keys {
  const auto& operator()(const auto& row) const { return row.first; }
};
struct row_values {
  const auto& operator()(const auto& row) const { return row.second; }
};

template <class F>
struct row_attributes {
  F of;

  decltype(auto) operator()(const auto& row) const {
    return attribute_of(of, row.first, row.second);
  }
  void serialize(auto& ar, unsigned) { ar & of; }
};

template <class Projection, class K, class V>
using projected = std::remove_cvref_t<std::invoke_result_t<Projection&, const std::pair<K, V>&>>;

/// Describes a `Reader` that is made from a serialized `Spec`.
template <class Reader, class Spec, class K, class V>
std::unique_ptr<processor_type> describe_reader(bool gives_items) {
  return std::make_unique<processor_type>(
      parts_of<Spec, K, V>(), load_adapter<any_routine, Reader, Spec>, type_tag::of<entry<K, V>>(),
      replication_style{.read_only = true}, gives_items, routine_kind::query);
}

/// Writes the items one after another.
template <class K, class V, class Projection>
class item_reader final : public row_reader<K, V> {
public:
  explicit item_reader(Projection projection) : projection_(std::move(projection)) {}

  static const processor_type& type() { return registered<item_reader>::get(); }
  static std::unique_ptr<processor_type> describe() {
    return describe_reader<item_reader, Projection, K, V>(true);
  }

  void take(const std::pair<K, V>& row, buffer& out) override {
    const auto start = out.size();
    const auto& item = projection_(row);
    oarchive archive{out};
    serializing("result", [&] { write_item(archive, item); });
    check_size("result", out.size() - start, limits::value_bytes + limits::key_bytes);
  }

private:
  Projection projection_;
};

template <class Projection, class Op>
struct aggregation_of {
  Projection projection;
  Op op;

  void serialize(auto& ar, unsigned) { ar & projection & op; }
};

/// Writes one accumulator, or nothing if it has had no item.
template <class K, class V, class Projection, class Op>
class aggregating_reader final : public row_reader<K, V> {
public:
  using spec = aggregation_of<Projection, Op>;
  using item = projected<Projection, K, V>;

  explicit aggregating_reader(spec how) : how_(std::move(how)), so_far_(start_of<item>(how_.op)) {}

  static const processor_type& type() { return registered<aggregating_reader>::get(); }
  static std::unique_ptr<processor_type> describe() {
    return describe_reader<aggregating_reader, spec, K, V>(false);
  }

  void take(const std::pair<K, V>& row, buffer& /*out*/) override {
    add_to(how_.op, so_far_, how_.projection(row));
    has_items_ = true;
  }

  void finish(buffer& out) override {
    if (!has_items_)
      return;
    checked_size("accumulator", so_far_, limits::value_bytes);
    oarchive{out} << so_far_;
  }

private:
  spec how_;
  accumulator_of<Op, item> so_far_;
  bool has_items_ = false;
};

} // namespace partita::detail
