// A bot that plays legal moves at random. Improve choose_move; the rest talks to the referee.

#include <algorithm>
#include <iostream>
#include <random>
#include <string>
#include <vector>

// An array has items, an object has keys and items, and every other value has a text.
struct Json {
    std::string text;  // A string without its quotes, or a number, true, false or null.
    std::vector<std::string> keys;
    std::vector<Json> items;

    const Json& operator[](int index) const { return items.at(index); }
    const Json& operator[](const std::string& key) const {
        return items.at(std::find(keys.begin(), keys.end(), key) - keys.begin());
    }
    int size() const { return static_cast<int>(items.size()); }
    int as_int() const { return std::stoi(text); }
    double as_double() const { return std::stod(text); }
};

// IMPROVE THIS FUNCTION. It returns one of the strings in turn["legal"].
// The position is turn["view"], and this bot is player turn["you"].as_int().
// To see something, use std::cerr. Standard output is only for moves.
std::string choose_move(const Json& turn) {
    static std::mt19937 random(std::random_device{}());
    const Json& legal = turn["legal"];
    return legal[random() % legal.size()].text;
}

// The referee writes only valid JSON, so this does not look for mistakes.
struct JsonReader {
    std::string line;
    size_t at = 0;

    Json value() {
        Json json;
        if (take('[')) {
            while (!take(']')) json.items.push_back(value());
        } else if (take('{')) {
            while (!take('}')) {
                json.keys.push_back(value().text);
                json.items.push_back(value());
            }
        } else if (take('"')) {
            for (char next; (next = line.at(at++)) != '"';)
                json.text += next == '\\' ? escaped() : next;
        } else {
            size_t end = line.find_first_of(",]} ", at);
            json.text = line.substr(at, end - at);
            at = end;
        }
        return json;
    }

    bool take(char wanted) {
        at = line.find_first_not_of(" ,:", at);
        if (line.at(at) != wanted) return false;
        at++;
        return true;
    }

    char escaped() {
        char letter = line.at(at++);
        if (letter == 'u') {  // Only control characters come this way. All others are UTF-8.
            at += 4;
            return static_cast<char>(std::stoi(line.substr(at - 4, 4), nullptr, 16));
        }
        size_t known = std::string("bfnrt").find(letter);
        return known == std::string::npos ? letter : "\b\f\n\r\t"[known];
    }
};

int main() {
    for (std::string line; std::getline(std::cin, line);)
        std::cout << choose_move(JsonReader{line}.value()) << std::endl;  // std::endl flushes.
}
