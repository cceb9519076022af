// A bot that plays legal moves at random. Improve chooseMove; the rest talks to the referee.

import java.io.*;
import java.util.*;

public class Bot {
    static final Random RANDOM = new Random();

    /**
     * IMPROVE THIS FUNCTION. It returns one of the strings in turn.get("legal").
     * The position is turn.get("view"), and this bot is player turn.get("you").asInt().
     * To see something, use System.err. Standard output is only for moves.
     */
    static String chooseMove(Json turn) {
        Json legal = turn.get("legal");
        return legal.get(RANDOM.nextInt(legal.size())).text;
    }

    public static void main(String[] args) throws IOException {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        PrintStream output = new PrintStream(System.out, false, "UTF-8");
        for (String line; (line = input.readLine()) != null; ) {
            output.println(chooseMove(new JsonReader(line).value()));
            output.flush();
        }
    }

    /** An array has items, an object has fields, and every other value has a text. */
    static class Json {
        String text = ""; // A string without its quotes, or a number, true, false or null.
        final List<Json> items = new ArrayList<>();
        final Map<String, Json> fields = new LinkedHashMap<>();

        Json get(String key) { return fields.get(key); }
        Json get(int index) { return items.get(index); }
        int size() { return items.size(); }
        int asInt() { return Integer.parseInt(text); }
        double asDouble() { return Double.parseDouble(text); }
    }

    /** The referee writes only valid JSON, so this does not look for mistakes. */
    static class JsonReader {
        final String line;
        int at = 0;

        JsonReader(String line) { this.line = line; }

        Json value() {
            Json json = new Json();
            if (take('[')) {
                while (!take(']')) json.items.add(value());
            } else if (take('{')) {
                while (!take('}')) json.fields.put(value().text, value());
            } else if (take('"')) {
                json.text = restOfString();
            } else {
                while (",]} ".indexOf(line.charAt(at)) < 0) json.text += line.charAt(at++);
            }
            return json;
        }

        boolean take(char wanted) {
            while (" ,:".indexOf(line.charAt(at)) >= 0) at++;
            if (line.charAt(at) != wanted) return false;
            at++;
            return true;
        }

        String restOfString() {
            StringBuilder text = new StringBuilder();
            for (char next; (next = line.charAt(at++)) != '"'; ) {
                text.append(next == '\\' ? escaped() : next);
            }
            return text.toString();
        }

        char escaped() {
            char letter = line.charAt(at++);
            if (letter == 'u') {
                at += 4;
                return (char) Integer.parseInt(line.substring(at - 4, at), 16);
            }
            int known = "bfnrt".indexOf(letter);
            return known < 0 ? letter : "\b\f\n\r\t".charAt(known);
        }
    }
}
