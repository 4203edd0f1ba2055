package partita.bench;

import com.hazelcast.core.HazelcastInstance;
import com.hazelcast.function.Functions;
import com.hazelcast.jet.Traverser;
import com.hazelcast.jet.Util;
import com.hazelcast.jet.aggregate.AggregateOperations;
import com.hazelcast.jet.config.JobConfig;
import com.hazelcast.jet.core.Processor;
import com.hazelcast.jet.pipeline.BatchSource;
import com.hazelcast.jet.pipeline.BatchStage;
import com.hazelcast.jet.pipeline.JoinClause;
import com.hazelcast.jet.pipeline.Pipeline;
import com.hazelcast.jet.pipeline.Sinks;
import com.hazelcast.jet.pipeline.SourceBuilder;
import com.hazelcast.jet.pipeline.file.FileFormat;
import com.hazelcast.jet.pipeline.file.FileSources;
import com.hazelcast.map.IMap;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.LongStream;

/** The jobs, as Jet pipelines. Each method adds the stages, and returns the check of a result. */
final class JetJobs {
  private static final int ITEMS_PER_KEY = 10;

  private final HazelcastInstance hazelcast;
  private final Pipeline pipeline = Pipeline.create();

  JetJobs(HazelcastInstance hazelcast) {
    this.hazelcast = hazelcast;
  }

  /** Returns the mean milliseconds from submitting the job until it has ended. */
  double time(int millis, String[] job) {
    BooleanSupplier isRight = addStages(job, Long.parseLong(job[1]));
    long deadline = System.nanoTime() + millis * 1_000_000L;
    long total = 0;
    int count = 0;
    do {
      long start = System.nanoTime();
      hazelcast.getJet().newJob(pipeline, new JobConfig().setMetricsEnabled(false)).join();
      total += System.nanoTime() - start;
      count++;
      Workloads.require(isRight.getAsBoolean(), "the job gave a wrong result");
    } while (System.nanoTime() - deadline < 0);
    return total / 1e6 / count;
  }

  private BooleanSupplier addStages(String[] job, long size) {
    return switch (job[0]) {
      case "wordcount" -> wordCount(size, Long.parseLong(job[2]), job[3]);
      case "hash-join" -> hashJoin(size);
      case "group-by" -> groupBy(size);
      default -> emptyJob();
    };
  }

  private BooleanSupplier wordCount(long words, long different, String folder) {
    pipeline
        .readFrom(
            FileSources.files(folder)
                .format(FileFormat.lines(StandardCharsets.ISO_8859_1))
                .sharedFileSystem(true)
                .build())
        .flatMap(Words::new)
        .groupingKey(Functions.wholeItem())
        .aggregate(AggregateOperations.counting())
        .writeTo(Sinks.map("counts"));
    IMap<String, Long> counts = hazelcast.getMap("counts");
    return () -> {
      List<Long> all = List.copyOf(counts.values());
      counts.clear();
      return all.size() == different && all.stream().mapToLong(n -> n).sum() == words;
    };
  }

  private BooleanSupplier hashJoin(long keys) {
    BatchStage<Map.Entry<Long, Long>> table =
        pipeline.readFrom(range(keys)).map(key -> Util.entry(key, key % 100));
    JoinClause<Long, Long, Map.Entry<Long, Long>, Long> byKey =
        JoinClause.joinMapEntries(item -> keyFor(item, keys));
    BatchStage<Long> values =
        pipeline
            .readFrom(range(ITEMS_PER_KEY * keys))
            .innerHashJoin(table, byKey, (item, value) -> value);
    return gives(
        values.aggregate(AggregateOperations.summingLong(Long::longValue)),
        ITEMS_PER_KEY * LongStream.range(0, keys).map(key -> key % 100).sum());
  }

  private BooleanSupplier groupBy(long keys) {
    return gives(
        pipeline
            .readFrom(range(2 * keys))
            .groupingKey(item -> keyFor(item, keys))
            .aggregate(AggregateOperations.counting())
            .filter(group -> group.getValue() == 2)
            .aggregate(AggregateOperations.counting()),
        keys);
  }

  private BooleanSupplier emptyJob() {
    pipeline.readFrom(range(0)).writeTo(Sinks.noop());
    return () -> true;
  }

  private BooleanSupplier gives(BatchStage<Long> last, long expected) {
    last.writeTo(Sinks.list("result"));
    return () -> hazelcast.<Long>getList("result").remove(0) == expected;
  }

  private static long keyFor(long item, long keys) {
    return item * 1_000_000_007L % keys;
  }

  /** Gives each processor a stretch of the numbers below {@code end}. */
  static BatchSource<Long> range(long end) {
    return SourceBuilder.batch("range", at -> stretch(end, at))
        .<Long>fillBufferFn(
            (left, buffer) -> {
              for (long stop = Math.min(left[1], left[0] + 1024); left[0] < stop; left[0]++) {
                buffer.add(left[0]);
              }
              if (left[0] == left[1]) {
                buffer.close();
              }
            })
        .distributed(Runtime.getRuntime().availableProcessors())
        .build();
  }

  private static long[] stretch(long end, Processor.Context at) {
    int index = at.globalProcessorIndex();
    int all = at.totalParallelism();
    return new long[] {end * index / all, end * (index + 1) / all};
  }

  /** The words of a line, found with no regular expression. */
  private static final class Words implements Traverser<String> {
    private final char[] line;
    private int at;

    Words(String text) {
      line = text.toCharArray();
    }

    @Override
    public String next() {
      while (at < line.length && isSpace(line[at])) {
        at++;
      }
      int start = at;
      for (; at < line.length && !isSpace(line[at]); at++) {
        if (line[at] >= 'A' && line[at] <= 'Z') {
          line[at] += 'a' - 'A';
        }
      }
      return at == start ? null : new String(line, start, at - start);
    }

    private static boolean isSpace(char c) {
      return c == ' ' || c >= '\t' && c <= '\r';
    }
  }
}
