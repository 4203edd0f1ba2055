#include "partita/processors/connectors/csv.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <csv.h>
#include <fmt/format.h>

#include <algorithm>

namespace partita {
namespace {

[[noreturn]] void refuse_record(std::string why) {
  throw error{errc::bad_input, std::move(why)};
}

std::string_view hint_for(std::size_t columns) {
  return columns == 1 ? "; see whether the delimiter is right, and the first line the header" : "";
}

} // namespace

std::size_t csv_row::index_of(std::string_view column) const {
  const auto is_alike = [&](const std::string& name) {
    return name.size() == column.size() && boost::iequals(name, column, std::locale::classic());
  };
  if (std::ranges::count(header_, column) == 1)
    return static_cast<std::size_t>(std::ranges::find(header_, column) - header_.begin());
  if (std::ranges::count_if(header_, is_alike) == 1)
    return static_cast<std::size_t>(std::ranges::find_if(header_, is_alike) - header_.begin());
  std::vector<std::string> names;
  std::ranges::transform(header_, std::back_inserter(names), detail::excerpt);
  refuse_record(fmt::format("there is {} column {}; the header has [{}]{}",
                            std::ranges::any_of(header_, is_alike) ? "more than one" : "no",
                            detail::in_quotes(column), fmt::join(names, ", "),
                            hint_for(names.size())));
}

const std::string& csv_row::at(std::size_t index) const {
  if (index >= fields_.size())
    refuse_record(fmt::format("there is no field {} among {}", index, fields_.size()));
  return fields_[index];
}

void csv_row::refuse(std::size_t index, std::string_view wanted) const {
  refuse_record(
      fmt::format("column {} has {}, which is not {}",
                  header_.empty() ? std::to_string(index) : detail::excerpt(header_[index]),
                  detail::excerpt(fields_[index]), wanted));
}

namespace detail {

/// libcsv, for one file.
class csv_format::parser {
public:
  explicit parser(const csv_format& format) : wants_header_(format.has_header) {
    csv_init(&state_, CSV_STRICT);
    csv_set_delim(&state_, static_cast<unsigned char>(format.delimiter));
    csv_set_blk_size(&state_, 64 * limits::kib);
  }
  parser(const parser&) = delete;
  parser& operator=(const parser&) = delete;
  ~parser() { csv_free(&state_); }

  /// Gives the record that ends with this line, unless it is the header or has only empty fields.
  std::optional<csv_row> add(std::string_view line) {
    if (std::exchange(has_record_, false))
      count_ = lines_ = bytes_ = 0;
    lines_ += bytes_ != 0 || !line.empty() ? 1U : 0U;
    bytes_ += line.size();
    check_size("record", bytes_, limits::value_bytes);
    for (const auto text : {line, std::string_view{"\n"}})
      if (csv_parse(&state_, text.data(), text.size(), on_field, on_record, this) != text.size())
        refuse_record(
            "a quote is out of place; put the whole field in quotes, and double those inside it");
    is_midway_ = !has_record_ && (is_midway_ || line.contains('"'));
    const std::span record{fields_.data(), count_};
    if (!has_record_ || std::ranges::all_of(record, &std::string::empty))
      return std::nullopt;
    width_ = width_ != 0 ? width_ : count_;
    if (count_ != width_)
      refuse_record(
          fmt::format("the number of fields is {} here, and {} in the file's first record{}",
                      count_, width_, hint_for(width_)));
    if (!std::exchange(wants_header_, false))
      return csv_row{header_, record};
    header_.assign(record.begin(), record.end());
    return std::nullopt;
  }

  void finish() const {
    if (is_midway_)
      refuse_record(fmt::format(
          "a quote is never closed, in the record that takes the last {} lines", lines_));
  }

private:
  static void on_field(void* text, std::size_t size, void* self) {
    auto& own = *static_cast<parser*>(self);
    own.fields_.resize(std::max(own.fields_.size(), own.count_ + 1));
    own.fields_[own.count_++] = std::string_view{static_cast<const char*>(text), size};
  }
  static void on_record(int /*ending*/, void* self) {
    static_cast<parser*>(self)->has_record_ = true;
  }

  csv_parser state_{};
  bool wants_header_;
  std::vector<std::string> header_;
  std::size_t width_ = 0;
  /// The record so far is the first `count_`.
  std::vector<std::string> fields_;
  std::size_t count_ = 0;
  std::size_t lines_ = 0;
  std::size_t bytes_ = 0;
  bool has_record_ = false;
  bool is_midway_ = false;
};

void csv_format::operator()(std::string_view line, outbox<csv_row>& out) {
  if (!file)
    file = std::make_shared<parser>(*this);
  if (const auto row = file->add(line))
    out.push(*row);
}

void csv_format::end_file() {
  if (const auto ended = std::exchange(file, nullptr))
    ended->finish();
}

} // namespace detail
} // namespace partita
