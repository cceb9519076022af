/* Stands in for the part of <winsock2.h>, <ws2tcpip.h> and <windows.h> that a client uses. */
#ifndef GAMEHALL_WINSOCK_H
#define GAMEHALL_WINSOCK_H

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

/* Visual C++ brings these along with other headers, so its users rarely name them. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __cplusplus
#include <algorithm>
#include <cmath>
#endif

typedef int SOCKET, BOOL;
typedef unsigned short WORD;
typedef unsigned int DWORD;
typedef struct sockaddr SOCKADDR, *LPSOCKADDR;
typedef struct sockaddr_in SOCKADDR_IN;
typedef struct addrinfo ADDRINFOA;
typedef struct WSAData { WORD wVersion, wHighVersion; char szDescription[257], szSystemStatus[129]; } WSADATA;

#define INVALID_SOCKET (-1)
#define SOCKET_ERROR (-1)
#define NO_ERROR 0
#define TRUE 1
#define FALSE 0
#define SD_RECEIVE SHUT_RD
#define SD_SEND SHUT_WR
#define SD_BOTH SHUT_RDWR
#define WSAEWOULDBLOCK EWOULDBLOCK
#define MAKEWORD(low, high) ((WORD)((low) | (high) << 8))
#define LOBYTE(word) ((word) & 0xff)
#define HIBYTE(word) ((word) >> 8)
#define ZeroMemory(start, size) memset((start), 0, (size))
#define InetPtonA inet_pton
#define __cdecl

static inline int WSAStartup(WORD version, WSADATA *data) {
    memset(data, 0, sizeof *data);
    data->wVersion = data->wHighVersion = version;
    return 0;
}
static inline int WSACleanup(void) { return 0; }
static inline int WSAGetLastError(void) { return errno; }
static inline int closesocket(SOCKET handle) { return close(handle); }
static inline void Sleep(DWORD milliseconds) { usleep(milliseconds * 1000); }
static inline unsigned long long GetTickCount64(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000ULL + now.tv_nsec / 1000000;
}
static inline DWORD GetTickCount(void) { return (DWORD)GetTickCount64(); }

#endif
