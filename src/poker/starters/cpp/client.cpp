// An EASYPOKER client that sends a line, and reads one line back.

#include <iostream>

#include "lines.h"

int main() {
    SOCKET server = new_socket();
    sockaddr_in address = server_address();
    if (connect(server, reinterpret_cast<sockaddr*>(&address), sizeof address)) {
        std::cerr << "No server is listening.\n";
        return 1;
    }
    for (std::string typed, answer; std::getline(std::cin, typed);) {
        write_line(server, typed);
        read_line(server, answer);
        std::cout << answer << std::endl;
    }
}
