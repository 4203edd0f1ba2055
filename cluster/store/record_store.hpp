#pragma once

#include "partita/cluster/store/store.hpp"

namespace partita::detail {

/// A store of the grid's own records, one at each position.
template <class Record>
class record_store : public store {
public:
  std::size_t size() const noexcept final { return records.size(); }

  std::map<std::string, std::string> contents() const final {
    std::map<std::string, std::string> all;
    for (const auto& [place, each] : records)
      all.emplace(to_bytes(place), to_bytes(to_bytes(each)));
    return all;
  }

  void save(position place, buffer& out) const final {
    const auto found = records.find(place);
    oarchive{out} << place << (found != records.end());
    if (found != records.end())
      oarchive{out} << found->second;
  }

  cursor save_from(cursor from, std::size_t bytes, buffer& out) const final {
    for (auto at = records.lower_bound(static_cast<position>(from)); at != records.end(); ++at) {
      if (!out.empty() && out.size() >= bytes)
        return at->first;
      save(at->first, out);
    }
    return end_of_work;
  }

  std::vector<position> load(std::string_view values) final {
    std::vector<position> places;
    for (iarchive in{values}; !in.at_end();) {
      const auto place = places.emplace_back(in.read<position>());
      if (auto held = in.read<std::optional<Record>>())
        records.insert_or_assign(place, std::move(*held));
      else
        records.erase(place);
    }
    return places;
  }

  std::map<position, Record> records;
};

} // namespace partita::detail
