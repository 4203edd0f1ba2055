#pragma once

#include "partita/processors/connectors/file_source.hpp"

#include <charconv>
#include <cmath>

namespace partita {

/// A record of a CSV file. It lasts as a view does, so make your own item of it in a `map`.
class csv_row {
public:
  csv_row() = default;
  csv_row(std::span<const std::string> header, std::span<const std::string> fields)
      : header_(header), fields_(fields) {}

  /// Empty if the file has none.
  std::span<const std::string> header() const noexcept { return header_; }
  std::span<const std::string> fields() const noexcept { return fields_; }

  /// The field of a column, by its name or its index, as text, a number, or an optional of those
  /// that is empty if the field is. Throws `bad_input` with the column.
  template <class T = std::string_view>
  T get(std::string_view column) const {
    return get<T>(index_of(column));
  }

  template <class T = std::string_view>
  T get(std::integral auto column) const {
    const auto index = static_cast<std::size_t>(column);
    const std::string_view text = at(index);
    if constexpr (detail::is_a<T, std::optional>) {
      return text.empty() ? T{} : T{get<typename T::value_type>(index)};
    } else if constexpr (std::is_arithmetic_v<T>) {
      T number{};
      const auto digits = text.substr(text.starts_with('+') && !text.starts_with("+-") ? 1 : 0);
      const auto [end, problem] = std::from_chars(digits.begin(), digits.end(), number);
      if (problem != std::errc{} || end != digits.end() ||
          !std::isfinite(static_cast<double>(number)))
        refuse(index, std::is_integral_v<T> ? "a whole number in range, such as 1234"
                                            : "a number such as 1234.5");
      return number;
    } else {
      return T{text};
    }
  }

  template <class Archive>
  void serialize(Archive& /*ar*/, unsigned) {
    static_assert(sizeof(Archive) == 0,
                  "partita: a csv_row cannot be sent; make an item of it in a map");
  }

private:
  std::size_t index_of(std::string_view column) const;
  const std::string& at(std::size_t index) const;
  [[noreturn]] void refuse(std::size_t index, std::string_view wanted) const;

  std::span<const std::string> header_;
  std::span<const std::string> fields_;
};

struct csv_options {
  char delimiter = ',';
  /// Whether the first record of each file names the columns.
  bool has_header = true;
  /// As in `file_options`.
  bool per_member = false;
};

namespace detail {

struct csv_format {
  using output = csv_row;
  /// A field may hold line breaks.
  static constexpr bool may_split = false;

  char delimiter = ',';
  bool has_header = true;

  void operator()(std::string_view line, outbox<csv_row>& out);
  void end_file();
  void serialize(auto& ar, unsigned) { ar & delimiter & has_header; }

  class parser;
  /// Made at the first line of each file, so copies share none.
  std::shared_ptr<parser> file = {};
};

} // namespace detail

namespace sources {

/// The records of CSV files, as RFC 4180 has them. Each file is read by one processor.
template <class Format = detail::csv_format> // so that only its users have it registered
source<csv_row> csv(file_paths where, const csv_options& options = {}) {
  return detail::file_source("csv", std::move(where), {options.per_member},
                             Format{options.delimiter, options.has_header});
}

} // namespace sources
} // namespace partita
