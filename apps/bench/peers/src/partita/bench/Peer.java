package partita.bench;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * Runs one member of Hazelcast or Ignite: {@code Peer SYSTEM INDEX PORT...}, with one loopback port
 * for each member, of which INDEX picks its own.
 *
 * <p>A member prints {@code ready} once all have joined. It then answers each line of its
 * input with a line of JSON. A command is a name, the milliseconds of a round, and arguments; see
 * {@link Workloads}. The end of input stops a member at once, even in the middle of a command.
 */
public final class Peer {
  private Peer() {}

  /** Serves until the end of input. Exits with 2 for bad arguments, and 1 if it cannot join. */
  public static void main(String[] args) {
    if (!String.join(" ", args).matches("(hazelcast|ignite) \\d( \\d{1,5})+")
        || Integer.parseInt(args[1]) >= args.length - 2) {
      System.err.println("usage: Peer hazelcast|ignite INDEX PORT...");
      System.exit(2);
    }
    List<Integer> ports = Arrays.stream(args).skip(2).map(Integer::valueOf).toList();
    try {
      serve(args[0], Integer.parseInt(args[1]), ports);
    } catch (Throwable e) {
      e.printStackTrace();
      System.exit(1); // The peer's own threads would keep the process alive.
    }
  }

  private static void serve(String system, int index, List<Integer> ports)
      throws IOException, InterruptedException {
    PrintStream answers = System.out;
    System.setOut(System.err);
    BlockingQueue<String> commands = new LinkedBlockingQueue<>();
    new Thread(() -> readUntilEnd(commands), "input").start();

    Grid grid =
        system.equals("hazelcast")
            ? new HazelcastGrid(index, ports)
            : new IgniteGrid(index, ports, temporaryDirectory());
    Workloads workloads = new Workloads(grid);
    workloads.awaitMembers(ports.size());
    answers.println("ready");
    while (true) {
      answers.println(answer(workloads, commands.take()));
    }
  }

  private static void readUntilEnd(BlockingQueue<String> commands) {
    try {
      new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))
          .lines()
          .forEach(commands::add);
    } finally {
      System.exit(0);
    }
  }

  private static String answer(Workloads workloads, String command) {
    String[] words = command.strip().split("\\s+");
    try {
      int millis = Integer.parseInt(words[1]);
      return switch (words[0]) {
        case "load" -> workloads.load(traffic(words));
        case "memory" -> workloads.memory(traffic(words));
        case "calls" -> workloads.calls(millis);
        case "stall" -> workloads.stall(millis);
        case "job" -> workloads.job(millis, command.split(" ", 3)[2].split(" ", 4));
        case "window" -> workloads.window(5 * millis, Long.parseLong(words[2]));
        case "window-latency" -> workloads.windowLatency(5 * millis, Long.parseLong(words[2]));
        case "join" -> workloads.join(false);
        case "join-under-load" -> workloads.join(true);
        case "leave" -> workloads.leave();
        case "reset" -> workloads.resetLost();
        case "check" -> workloads.check();
        default -> throw new IllegalArgumentException("unknown command: " + command);
      };
    } catch (Exception e) {
      String text = e.toString().replaceAll("[\"\\\\]", "\\\\$0").replaceAll("[^ -~]", " ");
      return "{\"error\": \"" + text + "\"}";
    }
  }

  private static Traffic traffic(String[] words) {
    return new Traffic(Arrays.copyOfRange(words, 2, words.length));
  }

  /** Makes a directory that is removed at exit. */
  private static Path temporaryDirectory() throws IOException {
    Path directory = Files.createTempDirectory("partita-peer-");
    Runtime.getRuntime().addShutdownHook(new Thread(() -> remove(directory.toFile())));
    return directory;
  }

  private static void remove(File file) {
    File[] children = file.listFiles();
    if (children != null) {
      Arrays.stream(children).forEach(Peer::remove);
    }
    file.delete();
  }
}
