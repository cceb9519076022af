// A Kutyaszorító bot. Improve choose_turn; the rest talks to the server.

#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

using Cell = std::pair<int, int>;  // Row and column.

struct Turn {
    Cell step, exclusion;
};

struct Board {
    int size = 0;
    Cell me, opponent;
    std::set<Cell> excluded;

    bool is_free(Cell cell) const {
        auto [row, column] = cell;
        bool on_board = row >= 0 && row < size && column >= 0 && column < size;
        return on_board && !excluded.count(cell) && cell != me && cell != opponent;
    }

    std::vector<Cell> free_cells() const {
        std::vector<Cell> cells;
        for (int row = 0; row < size; row++)
            for (int column = 0; column < size; column++)
                if (is_free({row, column})) cells.push_back({row, column});
        return cells;
    }

    std::vector<Cell> free_neighbours(Cell cell) const {
        std::vector<Cell> cells;
        for (int down = -1; down <= 1; down++)
            for (int right = -1; right <= 1; right++) {
                Cell near = {cell.first + down, cell.second + right};
                if (near != cell && is_free(near)) cells.push_back(near);
            }
        return cells;
    }
};

Cell pick(const std::vector<Cell>& cells) {
    static std::mt19937 random(std::random_device{}());
    return cells[random() % cells.size()];
}

// IMPROVE THIS FUNCTION. It returns a step and an exclusion.
Turn choose_turn(const Board& board) {
    Cell step = pick(board.free_neighbours(board.me));
    // After the step, the cell just left is free, and the one stepped on is not.
    std::vector<Cell> cells = {board.me};
    for (Cell cell : board.free_cells())
        if (cell != step) cells.push_back(cell);
    return {step, pick(cells)};
}

// Messages end without a newline: one runs to the first } that is not inside a string.
bool read_message(int server, std::string& message) {
    message.clear();
    bool in_string = false, escaped = false;
    for (char next; recv(server, &next, 1, 0) == 1;) {
        message += next;
        if (next == '}' && !in_string) return true;
        if (next == '"' && !escaped) in_string = !in_string;
        escaped = next == '\\' && !escaped;
    }
    return false;
}

// The rest of the message after a key.
std::string after(const std::string& message, const std::string& key) {
    return message.substr(message.find('"' + key + "\":") + key.size() + 3);
}

// False if the value is null.
bool read_cell(const std::string& message, const std::string& key, Cell& cell) {
    return std::sscanf(after(message, key).c_str(), " [%d ,%d", &cell.first, &cell.second) == 2;
}

std::string json(Cell cell) {
    return "[" + std::to_string(cell.first) + ", " + std::to_string(cell.second) + "]";
}

std::string answer_move(Board& board, const std::string& message) {
    Cell excluded;
    if (read_cell(message, "exclude", excluded)) {  // It is null when this bot opens the round.
        read_cell(message, "move", board.opponent);
        board.excluded.insert(excluded);
    }
    Turn turn = choose_turn(board);
    board.me = turn.step;
    board.excluded.insert(turn.exclusion);
    return "{\"move\": " + json(turn.step) + ", \"exclude\": " + json(turn.exclusion) + "}";
}

void play(int server) {
    Board board;
    for (std::string message; read_message(server, message);) {
        char word[8] = "";
        std::sscanf(after(message, "cmd").c_str(), " \"%7[a-z]", word);
        std::string command = word, answer = "{\"status\": \"OK\"}";
        if (command == "init") {
            board.size = std::stoi(after(message, "K"));
        } else if (command == "start") {
            read_cell(message, "coords", board.me);
            read_cell(message, "op_coords", board.opponent);
            board.excluded.clear();
        } else if (command == "move") {
            answer = answer_move(board, message);
        } else {  // An error or the end. Neither gets an answer.
            std::cout << message << std::endl;
            if (command == "over") return;
            continue;
        }
        send(server, answer.data(), answer.size(), 0);
    }
}

// -1 if no server is there.
int connect_to(const char* host, const char* port) {
    addrinfo wanted{}, *addresses;
    wanted.ai_socktype = SOCK_STREAM;
    if (getaddrinfo(host, port, &wanted, &addresses) != 0) return -1;
    int server = -1;
    for (addrinfo* address = addresses; address && server == -1; address = address->ai_next) {
        server = socket(address->ai_family, SOCK_STREAM, 0);
        if (connect(server, address->ai_addr, address->ai_addrlen) != 0) {
            close(server);
            server = -1;
        }
    }
    freeaddrinfo(addresses);
    return server;
}

int main() {
    const char* host = std::getenv("ARENA_HOST") ? std::getenv("ARENA_HOST") : "localhost";
    const char* port = std::getenv("ARENA_PORT") ? std::getenv("ARENA_PORT") : "10000";
    int server = connect_to(host, port);
    if (server == -1) {
        std::cerr << "No server at " << host << ":" << port << ". Start one with: arena serve\n";
        return 1;
    }
    play(server);
    close(server);
}
