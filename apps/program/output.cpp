#include "output.hpp"

#include <partita/messages/error.hpp>

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

namespace partita::program {
namespace {

std::string cell(const json& value) {
  if (value.is_null() || (value.is_array() && value.empty()) || value == json(""))
    return "-";
  if (value.is_boolean())
    return value.get<bool>() ? "yes" : "no";
  if (value.is_string()) {
    const auto& text = value.get_ref<const std::string&>();
    const auto bare = boost::erase_all_copy(text, "\""); // as errors have them around names
    return detail::printable(bare) == bare ? text : detail::in_quotes(text);
  }
  if (!value.is_array())
    return to_json(value);
  std::vector<std::string> parts;
  std::ranges::transform(value, std::back_inserter(parts), cell);
  return boost::join(parts, ", ");
}

std::string aligned(const std::vector<std::vector<std::string>>& rows) {
  std::map<std::size_t, std::size_t> widths;
  for (const auto& row : rows)
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t column = 0; column + 1 < row.size(); ++column)
      text += fmt::format("{:{}}", row[column], widths[column] + 2);
    text += row.back() + '\n';
  }
  return text;
}

} // namespace

std::string to_text(const json& data) {
  std::vector<std::vector<std::string>> rows;
  if (data.is_object()) {
    for (const auto& field : data.items())
      rows.push_back({boost::replace_all_copy(field.key(), "_", " "), cell(field.value())});
    return aligned(rows);
  }
  if (data.empty())
    return "none\n";
  auto& heads = rows.emplace_back();
  for (const auto& field : data.front().items())
    heads.push_back(boost::to_upper_copy(field.key()));
  for (const auto& row : data)
    std::ranges::transform(row, std::back_inserter(rows.emplace_back()), cell);
  return aligned(rows);
}

std::string to_json(const json& data) {
  return data.dump(-1, ' ', false, json::error_handler_t::replace);
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw std::system_error{errno, std::generic_category(), "cannot write the output"};
}

} // namespace partita::program
