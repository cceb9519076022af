// An EASYPOKER server that serves one client at a time, and only makes rooms.

#include <cstdio>
#include <map>
#include <sstream>

#include "lines.h"

std::map<std::string, std::string> rooms;  // The minimum bet of each, by its name.

std::string answer(const std::string& line) {
    std::istringstream words(line);
    std::string verb, room, amount;
    if (words >> verb >> room >> amount && verb == "CREATE_ROOM") {
        rooms[room] = amount;
        return "OK";
    }
    return "ERROR not written yet";
}

int main() {
    SOCKET listener = new_socket();
    sockaddr_in address = server_address();
    int yes = 1;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, reinterpret_cast<char*>(&yes), sizeof yes);
    if (bind(listener, reinterpret_cast<sockaddr*>(&address), sizeof address) || listen(listener, 50)) {
        std::perror("Cannot listen");
        return 1;
    }
    while (true) {
        SOCKET client = accept(listener, nullptr, nullptr);
        for (std::string line; read_line(client, line);) write_line(client, answer(line));
        closesocket(client);
    }
}
