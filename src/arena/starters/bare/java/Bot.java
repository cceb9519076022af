// Connects to a Kutyaszorító server, and prints what it sends. The protocol is yours to write.

import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.net.Socket;
import java.nio.charset.StandardCharsets;

public class Bot {
    public static void main(String[] args) throws IOException {
        String host = System.getenv().getOrDefault("ARENA_HOST", "localhost");
        int port = Integer.parseInt(System.getenv().getOrDefault("ARENA_PORT", "10000"));

        try (Socket server = new Socket(host, port)) {
            Reader input = new InputStreamReader(server.getInputStream(), StandardCharsets.UTF_8);
            char[] buffer = new char[4096];
            // One read may bring a part of a message, or several messages.
            // Answer through server.getOutputStream().
            for (int count = input.read(buffer); count != -1; count = input.read(buffer)) {
                System.out.println(new String(buffer, 0, count));
            }
        }
    }
}
