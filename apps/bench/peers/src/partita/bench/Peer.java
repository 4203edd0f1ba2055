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
 * <p>A member prints {@code ready} once all have joined. Member 0 then answers each line of its
 * input with a line of JSON. The commands are {@code load N}, {@code memory N}, {@code sync
 * MILLIS}, {@code get MILLIS}, {@code async MILLIS}, {@code stall MILLIS}, {@code scan MILLIS},
 * {@code job MILLIS NAME ARGUMENT...}, {@code feature MILLIS NAME N}, {@code window MILLIS RATE},
 * {@code window-latency MILLIS RATE}, {@code join} and {@code check}; see {@link Workloads}. The
 * end of input stops a member at once, even in the middle of a command.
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
    while (index == 0) {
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
      switch (words[0]) {
        case "load":
          return workloads.load(argument(words));
        case "memory":
          return workloads.memory(argument(words));
        case "sync":
          return workloads.sync(argument(words));
        case "get":
          return workloads.get(argument(words));
        case "async":
          return workloads.async(argument(words));
        case "stall":
          return workloads.stall(argument(words));
        case "job":
          return workloads.job(Integer.parseInt(words[1]), command.split(" ", 3)[2].split(" ", 4));
        case "feature":
          return workloads.feature(
              Integer.parseInt(words[1]), words[2], Integer.parseInt(words[3]));
        case "window":
          return workloads.window(5 * Integer.parseInt(words[1]), Long.parseLong(words[2]));
        case "window-latency":
          return workloads.windowLatency(5 * Integer.parseInt(words[1]), Long.parseLong(words[2]));
        case "join":
          return workloads.join();
        case "scan":
          return workloads.scan(argument(words));
        case "check":
          return workloads.check();
        default:
          throw new IllegalArgumentException("unknown command: " + command);
      }
    } catch (Exception e) {
      String text = e.toString().replaceAll("[\"\\\\]", "\\\\$0").replaceAll("[^ -~]", " ");
      return "{\"error\": \"" + text + "\"}";
    }
  }

  private static int argument(String[] words) {
    if (words.length != 2 || !words[1].matches("[1-9]\\d{0,8}")) {
      throw new IllegalArgumentException(words[0] + " takes one positive number");
    }
    return Integer.parseInt(words[1]);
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
