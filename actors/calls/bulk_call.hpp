#pragma once

// A call to many keys or to a whole map: one part for each partition, gathered into one future.

#include "partita/actors/calls/map_core.hpp"

#include <functional>

namespace partita::detail {

/// Counts the parts of a bulk call in, and ends it with the last.
class gathering : public std::enable_shared_from_this<gathering> {
public:
  /// Makes the parts. It may throw.
  using planner = std::function<std::vector<call_ptr>(gathering&)>;

  virtual ~gathering() = default;

  /// Whatever goes wrong ends the call.
  void submit(const map_core& map, manner how, const registration* predicate, const planner& plan);

  /// A part with an empty body.
  call_ptr make_part(const map_core& map, partition_id partition, wire::shape shape,
                     const processor_type* processor);

  /// One part for each partition, all with the same body.
  std::vector<call_ptr> make_parts(const map_core& map, wire::shape shape,
                                   const processor_type* processor, std::string_view body);

protected:
  virtual completion& end() noexcept = 0;

  /// Takes the result of one slice. What it throws fails the part.
  virtual void absorb(const call& from, std::string_view result) = 0;

  /// Gives the keys that a part has not reached their own errors. False if that cannot be done,
  /// which fails the whole call.
  virtual bool spread(const call& /*from*/, const error& /*failure*/) { return false; }

  /// Makes the value, once all parts have succeeded. May throw.
  virtual void wrap_up() {}

  /// Fails the whole call, once all parts have ended.
  void fail(const error& why);

  /// `failure` as the caller is to read it.
  static error described(const call& from, const error& failure);

private:
  class part;

  void on_slice(const call& from, std::string_view result);
  void on_end(const call& from, const std::optional<error>& failure) noexcept;

  std::mutex mutex_;
  std::size_t unfinished_ = 0;
  std::optional<error> failure_;
  bool may_have_applied_ = false;
};

/// Asks every partition how many entries it has.
std::shared_ptr<promised<std::size_t>> submit_count(const map_core& map, manner how);

} // namespace partita::detail
