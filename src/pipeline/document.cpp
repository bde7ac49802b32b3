#include "pipeline/document.hpp"

#include <utility>
#include <vector>

#include "core/check.hpp"

namespace pixloom::pipeline {
namespace {

// Empties it from the leaves up, which takes no memory.
void dismantle(Json& json) noexcept {
  if (!json.is_structured()) return;
  for (Json& part : json) dismantle(part);
  json.clear();
}

// The library's own parser with a callback searches the parent after each object, so that a long
// list of objects takes minutes.
class TreeBuilder final : public nlohmann::json_sax<Json> {
 public:
  TreeBuilder(const Parsing& how, Json& root) : how_(how), root_(root) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(std::int64_t value) override { return add(value); }
  bool number_unsigned(std::uint64_t value) override { return add(value); }
  bool number_float(double value, const std::string& /*text*/) override { return add(value); }
  bool string(std::string& value) override { return add(std::move(value)); }
  bool binary(Json::binary_t& /*value*/) override { return false; }  // text has none

  bool start_object(std::size_t /*size*/) override {
    open_.push_back(&store(Json::object(), Token::Kind::object_start));
    return true;
  }
  bool start_array(std::size_t /*size*/) override {
    open_.push_back(&store(Json::array(), Token::Kind::other));
    return true;
  }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(std::string& name) override {
    how_.watch({Token::Kind::key, depth(), name});
    key_ = name;
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    // It starts with a number in brackets, and quotes bytes that need not be text.
    std::string message = error.what();
    message = message.substr(message.find("] ") + 2, 200);
    for (char& c : message) c = c >= ' ' && c <= '~' ? c : '?';
    core::fail(how_.complaint, message);
  }

 private:
  int depth() const { return static_cast<int>(open_.size()); }

  Json& store(Json value, Token::Kind kind) {
    how_.watch({kind, depth()});
    if (open_.empty()) return root_ = std::move(value);
    Json& parent = *open_.back();
    if (parent.is_array()) return parent.emplace_back(std::move(value));
    Json& member = parent[key_];
    dismantle(member);  // if the key is given twice
    return member = std::move(value);
  }

  bool add(Json value) {
    store(std::move(value), Token::Kind::other);
    return true;
  }

  bool close() {
    open_.pop_back();
    how_.watch({Token::Kind::other, depth()});
    return true;
  }

  const Parsing& how_;
  Json& root_;
  // Only the innermost grows, so these stay where they are.
  std::vector<Json*> open_;
  std::string key_;
};

}  // namespace

Document parse_json(std::string_view text, const Parsing& how) {
  const std::shared_ptr<Json> root(new Json, [](Json* json) {
    dismantle(*json);
    delete json;
  });
  TreeBuilder builder(how, *root);
  Json::sax_parse(text, &builder, Json::input_format_t::json, true, how.allows_comments);
  return root;
}

}  // namespace pixloom::pipeline
