package partita.bench;

import com.hazelcast.core.HazelcastInstance;
import com.hazelcast.function.ComparatorEx;
import com.hazelcast.jet.Job;
import com.hazelcast.jet.Util;
import com.hazelcast.jet.aggregate.AggregateOperations;
import com.hazelcast.jet.config.JobConfig;
import com.hazelcast.jet.config.ProcessingGuarantee;
import com.hazelcast.jet.datamodel.KeyedWindowResult;
import com.hazelcast.jet.pipeline.Pipeline;
import com.hazelcast.jet.pipeline.Sinks;
import com.hazelcast.jet.pipeline.SourceBuilder;
import com.hazelcast.jet.pipeline.StreamSource;
import com.hazelcast.jet.pipeline.WindowDefinition;
import com.hazelcast.map.IMap;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** NEXMark's query 5: the auction with the most bids in the last ten seconds. */
final class JetWindows {
  private static final long AUCTIONS = 10_000;
  private static final long LENGTH = 10_000;
  private static final long SLIDE = 100;

  private JetWindows() {}

  /** The end of a window and when its result was made, in microseconds. */
  record Note(long end, long made) { }

  private record Bid(long auction, long price) { }

  /** Runs the job, and returns the full windows that are made in that time. */
  static List<Note> watch(HazelcastInstance hazelcast, int millis, long perSecond, boolean paced) {
    long start = System.currentTimeMillis() / 1000 * 1000;
    IMap<Long, long[]> notes = hazelcast.getMap("windows");
    notes.clear();
    JobConfig config =
        new JobConfig()
            .setMetricsEnabled(false)
            .setProcessingGuarantee(ProcessingGuarantee.EXACTLY_ONCE)
            .setSnapshotIntervalMillis(1000);
    Job job = hazelcast.getJet().newJob(query(start, perSecond, paced), config);
    List<Note> found = new ArrayList<>();
    long end = start + LENGTH + SLIDE;
    while (found.size() < 2
        || found.get(found.size() - 1).made - found.get(0).made < millis * 1e3) {
      LockSupport.parkNanos(250_000_000);
      Workloads.require(!job.getFuture().isDone(), "the job has ended");
      for (long[] next = notes.remove(end); next != null; next = notes.remove(end)) {
        Workloads.require(
            next[1] == perSecond * LENGTH / 1000 / AUCTIONS, "a window has the wrong count");
        found.add(new Note(end * 1000, next[0]));
        end += SLIDE;
      }
    }
    job.cancel();
    job.getFuture().exceptionally(cancelled -> null).join();
    return found;
  }

  private static Pipeline query(long start, long perSecond, boolean paced) {
    Pipeline pipeline = Pipeline.create();
    pipeline
        .readFrom(bids(start, perSecond, paced))
        .withNativeTimestamps(0)
        .groupingKey(Bid::auction)
        .window(WindowDefinition.sliding(LENGTH, SLIDE))
        .aggregate(AggregateOperations.counting())
        .window(WindowDefinition.tumbling(SLIDE))
        .aggregate(
            AggregateOperations.maxBy(
                ComparatorEx.<KeyedWindowResult<Long, Long>>comparingLong(each -> each.result())))
        .map(top -> Util.entry(top.end(), new long[] {micros(), top.result().result()}))
        .writeTo(Sinks.map("windows"));
    return pipeline;
  }

  private static long micros() {
    return ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
  }

  /** Each processor has the next number, and the step to the one after. */
  private static StreamSource<Bid> bids(long start, long perSecond, boolean paced) {
    return SourceBuilder.timestampedStream(
            "bids", at -> new long[] {at.globalProcessorIndex(), at.totalParallelism()})
        .<Bid>fillBufferFn(
            (own, buffer) -> {
              long due = paced ? (micros() - start * 1000) * perSecond / 1_000_000 : Long.MAX_VALUE;
              for (int i = 0; i < 1024 && own[0] <= due; i++, own[0] += own[1]) {
                long n = own[0];
                buffer.add(new Bid(n * 7919 % AUCTIONS, n % 1000), start + n * 1000 / perSecond);
              }
            })
        .createSnapshotFn(own -> own[0])
        .restoreSnapshotFn(
            (own, all) -> all.forEach(n -> own[0] = (n - own[0]) % own[1] == 0 ? n : own[0]))
        .distributed(1)
        .build();
  }
}
