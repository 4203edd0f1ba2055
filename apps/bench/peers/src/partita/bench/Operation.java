package partita.bench;

import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/**
 * One of a map's operations, on the entry with a number. {@code submit} returns what waits for the
 * answer, and is null if the peer has only the blocking form.
 */
record Operation<T>(IntFunction<T> call, IntFunction<Supplier<T>> submit, Check<T> check) {
  /** Tells whether an answer is right. */
  interface Check<T> {
    boolean isRight(int number, T answer);
  }

  static <T> Operation<T> of(IntFunction<T> call, IntFunction<Supplier<T>> submit) {
    return new Operation<>(call, submit, (n, answer) -> true);
  }

  static Operation<Void> ofVoid(IntConsumer call, IntFunction<Supplier<Void>> submit) {
    return of(
        n -> {
          call.accept(n);
          return null;
        },
        submit);
  }

  static Operation<Object> ofValue(IntFunction<Object> call, IntFunction<Supplier<Object>> submit) {
    return new Operation<>(call, submit, (n, value) -> Counted.countOf(value) == n);
  }

  static <T> Operation<T> giving(T expected, IntFunction<T> call, IntFunction<Supplier<T>> submit) {
    return new Operation<>(call, submit, (n, answer) -> expected.equals(answer));
  }

  /** Each call is one of the two, by chance. */
  static Operation<Object> either(Operation<?> one, Operation<?> other) {
    return of(
        n -> (Traffic.toss() ? one : other).call.apply(n),
        one.submit == null || other.submit == null
            ? null
            : n -> (Traffic.toss() ? one : other).submit.apply(n)::get);
  }

  void run(int number) {
    accept(number, call.apply(number));
  }

  Runnable start(int number) {
    Supplier<T> answer = submit.apply(number);
    return () -> accept(number, answer.get());
  }

  private void accept(int number, T answer) {
    Workloads.require(check.isRight(number, answer), "a call gave a wrong answer");
  }
}
