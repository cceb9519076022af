// Lines over TCP, for both programs. On Windows, link with -lws2_32.
#pragma once

#include <cstdlib>
#include <string>
#ifdef _WIN32
#include <winsock2.h>
#else
#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>
using SOCKET = int;
inline int closesocket(SOCKET peer) { return close(peer); }
#endif

inline SOCKET new_socket() {
#ifdef _WIN32
    WSADATA data;
    WSAStartup(MAKEWORD(2, 2), &data);
#endif
    return socket(AF_INET, SOCK_STREAM, 0);
}

inline sockaddr_in server_address() {
    const char* port = std::getenv("POKER_PORT");
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    address.sin_port = htons(port ? std::atoi(port) : 3000);
    return address;
}

// False when the other side has closed.
inline bool read_line(SOCKET peer, std::string& line) {
    line.clear();
    for (char next; recv(peer, &next, 1, 0) == 1; line += next)
        if (next == '\n') return true;
    return false;
}

inline void write_line(SOCKET peer, std::string line) {
    line += '\n';
    send(peer, line.data(), static_cast<int>(line.size()), 0);
}
