// An EASYPOKER server that serves one client at a time, and only makes rooms.

import java.io.*;
import java.net.*;
import java.util.*;

public class Server {
    static final Map<String, String> ROOMS = new HashMap<>(); // The minimum bet of each.

    static String answer(String[] words) {
        if (words.length == 3 && words[0].equals("CREATE_ROOM")) {
            ROOMS.put(words[1], words[2]);
            return "OK";
        }
        return "ERROR not written yet";
    }

    public static void main(String[] args) throws IOException {
        int port = Integer.parseInt(System.getenv().getOrDefault("POKER_PORT", "3000"));
        try (ServerSocket listener = new ServerSocket(port, 50, InetAddress.getLoopbackAddress())) {
            while (true) {
                try (Socket client = listener.accept()) {
                    BufferedReader lines = new BufferedReader(new InputStreamReader(client.getInputStream(), "UTF-8"));
                    for (String line; (line = lines.readLine()) != null; )
                        client.getOutputStream().write((answer(line.trim().split("\\s+")) + "\n").getBytes("UTF-8"));
                }
            }
        }
    }
}
