#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace test {

class scratch_folder {
public:
  scratch_folder() { std::filesystem::create_directory(path); }
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder() { std::filesystem::remove_all(path); }

  std::string write(const std::string& name, std::string_view text,
                    std::ios::openmode mode = {}) const {
    std::ofstream{path / name, std::ios::binary | mode} << text;
    return path / name;
  }

  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / fmt::format("partita-test-{}", getpid());
};

} // namespace test
