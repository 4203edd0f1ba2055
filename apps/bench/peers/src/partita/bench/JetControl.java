package partita.bench;

import com.hazelcast.core.HazelcastInstance;
import com.hazelcast.jet.Job;
import com.hazelcast.jet.aggregate.AggregateOperations;
import com.hazelcast.jet.config.JobConfig;
import com.hazelcast.jet.config.ProcessingGuarantee;
import com.hazelcast.jet.core.JobStatus;
import com.hazelcast.jet.pipeline.JournalInitialPosition;
import com.hazelcast.jet.pipeline.Pipeline;
import com.hazelcast.jet.pipeline.Sink;
import com.hazelcast.jet.pipeline.Sinks;
import com.hazelcast.jet.pipeline.Sources;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Jet's calls that start, steer and find jobs. */
final class JetControl {
  private static final int HISTORY = 1000;

  private final HazelcastInstance caller;
  private final String map;
  private final int entries;
  private Job stream;

  JetControl(HazelcastInstance caller, String map, int entries) {
    this.caller = caller;
    this.map = map;
    this.entries = entries;
  }

  /** Returns null if Jet lacks it. */
  Operation<?> operation(String name) {
    return switch (name) {
      case "submit" ->
          Operation.ofVoid(
              n -> count(0, Sinks.noop()).join(), n -> count(0, Sinks.noop()).getFuture()::join);
      case "collect" -> Operation.giving(entries, n -> collect(), null);
      case "submit-and-cancel" ->
          Operation.ofVoid(n -> cancel(tally(JournalInitialPosition.START_FROM_CURRENT)), null);
      case "suspend-and-resume" -> Operation.ofVoid(n -> suspendAndResume(stream()), null);
      case "report" -> Operation.giving(JobStatus.RUNNING, n -> stream().getStatus(), null);
      case "find-job" ->
          Operation.giving(
              JobStatus.RUNNING, n -> caller.getJet().getJob(stream().getId()).getStatus(), null);
      case "jobs" -> Operation.ofVoid(n -> listJobs(), null);
      default -> null;
    };
  }

  void stop() {
    if (stream != null) {
      cancel(stream);
      caller.getMap(map + "-tallies").destroy();
    }
  }

  /** Returns a stream that has a state for each entry, and nothing more to read. */
  private Job stream() {
    if (stream == null) {
      stream = tally(JournalInitialPosition.START_FROM_OLDEST);
      await(() -> caller.getMap(map + "-tallies").size() == entries);
    }
    return stream;
  }

  private Job tally(JournalInitialPosition start) {
    Pipeline pipeline = Pipeline.create();
    pipeline
        .readFrom(Sources.mapJournal(map, start))
        .withoutTimestamps()
        .groupingKey(Map.Entry::getKey)
        .rollingAggregate(AggregateOperations.counting())
        .writeTo(Sinks.map(map + "-tallies"));
    JobConfig config =
        new JobConfig()
            .setMetricsEnabled(false)
            .setProcessingGuarantee(ProcessingGuarantee.EXACTLY_ONCE)
            .setSnapshotIntervalMillis(1000);
    Job job = caller.getJet().newJob(pipeline, config);
    await(() -> job.getStatus() == JobStatus.RUNNING);
    return job;
  }

  private static void cancel(Job job) {
    job.cancel();
    job.getFuture().exceptionally(cancelled -> null).join();
  }

  private static void suspendAndResume(Job job) {
    job.suspend();
    await(() -> job.getStatus() == JobStatus.SUSPENDED);
    job.resume();
    await(() -> job.getStatus() == JobStatus.RUNNING);
  }

  private Job count(long end, Sink<? super Long> sink) {
    Pipeline pipeline = Pipeline.create();
    pipeline.readFrom(JetJobs.range(end)).writeTo(sink);
    return caller.getJet().newJob(pipeline, new JobConfig().setMetricsEnabled(false));
  }

  private int collect() {
    count(entries, Sinks.list("collected")).join();
    int found = List.copyOf(caller.getList("collected")).size();
    caller.getList("collected").destroy();
    return found;
  }

  /** The first call fills the cluster's history. */
  private void listJobs() {
    for (int listed = caller.getJet().getJobs().size(); listed < HISTORY; listed++) {
      count(0, Sinks.noop()).join();
    }
  }

  /** Jet's calls do not wait for their effect. */
  private static void await(BooleanSupplier condition) {
    for (long start = System.nanoTime(); !condition.getAsBoolean(); ) {
      Workloads.require(Workloads.secondsSince(start) < 120, "the job does not get on");
      LockSupport.parkNanos(200_000);
    }
  }
}
