#pragma once

#include "partita/actors/future.hpp"
#include "partita/actors/queries/pager.hpp"

#include <iterator>

namespace partita {

/// The items of a scan, which goes on only as they are asked for. Beside one page, it holds at most
/// sixteen slices. Copies share their place, and one caller at a time may use them.
template <class T>
class [[nodiscard]] pages {
public:
  using item_reader = std::function<T(detail::iarchive&)>;

  /// Gives the items one by one, and blocks for each page.
  class iterator;

  /// Use `query::pages` or `map::execute_in_pages`.
  pages(detail::map_core map, const detail::processor_type& runs, std::string body,
        std::size_t page_size, item_reader read)
      : source_(std::make_shared<source>(std::move(map), runs, std::move(body))) {
    detail::check_range("the size of a page", page_size, std::numeric_limits<std::uint32_t>::max());
    source_->page_size = page_size;
    source_->read = std::move(read);
  }

  /// A full page, or else the last, and from then on an empty one. After a failure, a scan that
  /// only reads can go on with the next call.
  std::vector<T> next() const {
    source_->map().check(detail::manner::blocking);
    return source_->next()->take();
  }
  future<std::vector<T>> next_async() const { return future{source_->next()}; }

  iterator begin() const { return iterator{*this}; }
  std::default_sentinel_t end() const noexcept { return {}; }

private:
  class source final : public detail::pager {
  public:
    using pager::pager;

    auto next() {
      begin_page();
      auto asked = asked_ = std::make_shared<detail::promised<std::vector<T>>>();
      asked->home = map().bulk_executor();
      fill_page();
      return asked;
    }

    std::size_t page_size = 0;
    item_reader read;

  private:
    bool is_page_full() const noexcept override { return page_.size() >= page_size; }
    void read_item(detail::iarchive& in) override { page_.push_back(read(in)); }

    void deliver(std::optional<error> failure) noexcept override {
      const auto asked = std::move(asked_);
      // What has been done is told before the failure that ends it all.
      if (failure && is_failure_final() && !page_.empty())
        failure.reset();
      if (!failure)
        asked->value = std::exchange(page_, {});
      end_page();
      asked->complete(std::move(failure));
    }

    std::vector<T> page_;
    std::shared_ptr<detail::promised<std::vector<T>>> asked_;
  };

  std::shared_ptr<source> source_;
};

template <class T>
class pages<T>::iterator {
public:
  using value_type = T;
  using difference_type = std::ptrdiff_t;

  explicit iterator(pages all) : all_(std::move(all)), page_(all_.next()) {}

  std::vector<T>::const_reference operator*() const { return page_[index_]; }
  iterator& operator++() {
    if (++index_ == page_.size()) {
      page_ = all_.next();
      index_ = 0;
    }
    return *this;
  }
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t /*end*/) const noexcept { return page_.empty(); }

private:
  pages all_;
  std::vector<T> page_;
  std::size_t index_ = 0;
};

} // namespace partita
