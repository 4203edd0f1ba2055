package partita.bench;

import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** What is loaded and how it is called, with the entries that follow from that. */
final class Traffic {
  static final int BATCH = 1000;

  final int entries;
  final int maps;
  /** How many entries a range has. */
  final int width;

  private final Map<String, String> settings;
  private final Object[] keys;
  private final IntFunction<Object> values;
  private final double skew;
  private final AtomicInteger inserted = new AtomicInteger();

  /** Takes words of the form {@code name=value}. The last of a name counts. */
  Traffic(String[] words) {
    settings =
        Arrays.stream(words)
            .map(word -> word.split("="))
            .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1], (first, last) -> last));
    entries = number("entries");
    maps = number("maps");
    width = Math.min(10_000, entries);
    skew = has("skewed", "1") ? Math.log(entries + 1) : 0;
    keys = new Object[entries];
    Arrays.setAll(keys, this::makeKey);
    String province = "x".repeat(number("bytes"));
    Order model = Order.model();
    if (has("data", "integers")) {
      values = n -> (long) n;
    } else if (has("data", "nested")) {
      values = n -> new Order(model, n);
    } else {
      values = n -> new City("city-123456", province, n);
    }
  }

  String get(String name) {
    return settings.get(name);
  }

  boolean has(String name, String value) {
    return value.equals(get(name));
  }

  int number(String name) {
    return Integer.parseInt(get(name));
  }

  /** When skewed, an entry's chance falls as one over its number. */
  int pick() {
    ThreadLocalRandom dice = ThreadLocalRandom.current();
    return skew == 0 ? dice.nextInt(entries) : (int) Math.expm1(skew * dice.nextDouble());
  }

  static boolean toss() {
    return ThreadLocalRandom.current().nextBoolean();
  }

  Object key(int number) {
    return keys[number];
  }

  Object newKey() {
    return makeKey(entries + inserted.getAndIncrement());
  }

  Object value(int number) {
    return values.apply(number);
  }

  /** Fills a set, of the kind that the peer does best with, with a batch of keys. */
  Set<Object> keys(int first, Supplier<Set<Object>> kind) {
    Set<Object> batch = kind.get();
    for (int n = first; n < first + BATCH; n++) {
      batch.add(keys[n % entries]);
    }
    return batch;
  }

  Set<Object> sortedKeys(int first) {
    return keys(first, TreeSet::new);
  }

  Map<Object, Object> batch(int first, Supplier<Map<Object, Object>> kind) {
    Map<Object, Object> batch = kind.get();
    for (int n = first; n < first + BATCH; n++) {
      batch.put(keys[n % entries], value(n % entries));
    }
    return batch;
  }

  Map<Object, Object> sortedBatch(int first) {
    return batch(first, TreeMap::new);
  }

  boolean isWhole(int number, Map<?, ?> found) {
    return found.size() == Math.min(BATCH, entries);
  }

  /** How much one call adds to the total of the counts. */
  long growth() {
    return switch (get("operation")) {
      case "execute-on-entries" -> entries;
      case "execute-on-keys" -> Math.min(BATCH, entries);
      case "execute", "compute", "renew", "edit-in-place", "offloaded" -> 1;
      default -> 0;
    };
  }

  long firstTotal() {
    return (long) entries * (entries - 1) / 2;
  }

  private Object makeKey(int number) {
    if (has("data", "integers")) {
      return (long) number;
    }
    return has("data", "composite") ? new Address(number) : "city-" + number;
  }
}
