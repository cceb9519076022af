// An EASYPOKER client that sends a line, and reads one line back.

import java.io.*;
import java.net.*;

public class Client {
    public static void main(String[] args) throws IOException {
        int port = Integer.parseInt(System.getenv().getOrDefault("POKER_PORT", "3000"));
        try (Socket server = new Socket("localhost", port)) {
            BufferedReader lines = new BufferedReader(new InputStreamReader(server.getInputStream(), "UTF-8"));
            BufferedReader keyboard = new BufferedReader(new InputStreamReader(System.in));
            for (String typed; (typed = keyboard.readLine()) != null; ) {
                server.getOutputStream().write((typed + "\n").getBytes("UTF-8"));
                System.out.println(lines.readLine());
            }
        }
    }
}
