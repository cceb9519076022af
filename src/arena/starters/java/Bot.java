// A Kutyaszorito bot. Improve chooseTurn; the rest talks to the server.

import java.io.*;
import java.net.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.regex.*;

public class Bot {
    static final Random RANDOM = new Random();

    /** IMPROVE THIS FUNCTION. It returns a step and an exclusion. */
    static Turn chooseTurn(Board board) {
        List<Cell> steps = board.freeNeighbours(board.me);
        Cell step = steps.get(RANDOM.nextInt(steps.size()));
        // After the step, the cell just left is free, and the one stepped on is not.
        List<Cell> cells = board.freeCells();
        cells.remove(step);
        cells.add(board.me);
        return new Turn(step, cells.get(RANDOM.nextInt(cells.size())));
    }

    static class Cell {
        final int row, column;
        Cell(int row, int column) { this.row = row; this.column = column; }
        @Override public String toString() { return "[" + row + ", " + column + "]"; }
        @Override public int hashCode() { return 64 * row + column; }
        @Override public boolean equals(Object other) {
            return other instanceof Cell && ((Cell) other).row == row && ((Cell) other).column == column;
        }
    }

    static class Turn {
        final Cell step, exclusion;
        Turn(Cell step, Cell exclusion) { this.step = step; this.exclusion = exclusion; }
    }

    static class Board {
        int size;
        Cell me, opponent;
        Set<Cell> excluded = new HashSet<>();

        boolean isFree(Cell cell) {
            return cell.row >= 0 && cell.row < size && cell.column >= 0 && cell.column < size
                && !excluded.contains(cell) && !cell.equals(me) && !cell.equals(opponent);
        }

        List<Cell> freeCells() {
            List<Cell> cells = new ArrayList<>();
            for (int row = 0; row < size; row++)
                for (int column = 0; column < size; column++)
                    if (isFree(new Cell(row, column))) cells.add(new Cell(row, column));
            return cells;
        }

        List<Cell> freeNeighbours(Cell cell) {
            List<Cell> cells = new ArrayList<>();
            for (int down = -1; down <= 1; down++)
                for (int right = -1; right <= 1; right++) {
                    Cell near = new Cell(cell.row + down, cell.column + right);
                    if (!near.equals(cell) && isFree(near)) cells.add(near);
                }
            return cells;
        }
    }

    /** Messages end without a newline: one runs to the first } that is not inside a string. */
    static String readMessage(InputStream input) throws IOException {
        StringBuilder message = new StringBuilder();
        boolean inString = false, escaped = false;
        for (int next = input.read(); next != -1; next = input.read()) {
            message.append((char) next);
            if (next == '}' && !inString) return message.toString();
            if (next == '"' && !escaped) inString = !inString;
            escaped = next == '\\' && !escaped;
        }
        return null;
    }

    /** The word, number or list after a key, without its quotes or brackets. */
    static String field(String message, String key) {
        Matcher found = Pattern.compile("\"" + key + "\": *(?:\\[(.*?)]|\"?(\\w+))").matcher(message);
        if (!found.find()) throw new IllegalArgumentException("no " + key + " in " + message);
        return found.group(1) != null ? found.group(1) : found.group(2);
    }

    static Cell cell(String message, String key) {
        String[] numbers = field(message, key).split(", *");
        return new Cell(Integer.parseInt(numbers[0]), Integer.parseInt(numbers[1]));
    }

    static String answerMove(Board board, String message) {
        if (!field(message, "move").equals("null")) { // It is null when this bot opens the round.
            board.opponent = cell(message, "move");
            board.excluded.add(cell(message, "exclude"));
        }
        try {
            Turn turn = chooseTurn(board);
            board.me = turn.step;
            board.excluded.add(turn.exclusion);
            return "{\"move\": " + turn.step + ", \"exclude\": " + turn.exclusion + "}";
        } catch (RuntimeException error) { // That loses the round, but not the whole match.
            error.printStackTrace();
            return "{\"client_error\": true, \"msg\": \"" + error.getClass().getName() + "\"}";
        }
    }

    static void play(Socket server) throws IOException {
        InputStream input = new BufferedInputStream(server.getInputStream());
        Board board = new Board();
        for (String message; (message = readMessage(input)) != null; ) {
            String command = field(message, "cmd"), answer = "{\"status\": \"OK\"}";
            if (command.equals("init")) {
                board.size = Integer.parseInt(field(message, "K"));
            } else if (command.equals("start")) {
                board.me = cell(message, "coords");
                board.opponent = cell(message, "op_coords");
                board.excluded.clear();
            } else if (command.equals("move")) {
                answer = answerMove(board, message);
            } else { // An error or the end. Neither gets an answer.
                System.out.println(message);
                if (command.equals("over")) return;
                continue;
            }
            server.getOutputStream().write(answer.getBytes(StandardCharsets.UTF_8));
        }
    }

    public static void main(String[] args) throws IOException {
        String host = System.getenv().getOrDefault("ARENA_HOST", "localhost");
        int port = Integer.parseInt(System.getenv().getOrDefault("ARENA_PORT", "10000"));
        try (Socket server = new Socket(host, port)) {
            play(server);
        } catch (ConnectException | UnknownHostException error) {
            System.err.println("No server at " + host + ":" + port + ". Start one with: arena serve");
            System.exit(1);
        }
    }
}
