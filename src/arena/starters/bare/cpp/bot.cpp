// Connects to a Kutyaszorító server, and prints what it sends. The protocol is yours to write.

#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <string>

void play(int server) {
    char buffer[4096];
    // One read may bring a part of a message, or several messages. Answer with send.
    for (ssize_t count; (count = recv(server, buffer, sizeof buffer, 0)) > 0;) {
        std::cout << std::string(buffer, count) << std::endl;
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
