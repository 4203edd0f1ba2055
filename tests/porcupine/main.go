// Command porcupine is a second opinion on histories. It reads one from each line of its input,
// as a JSON array of operations on one number that starts as 0, and says whether it is
// linearizable.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"os"

	"github.com/anishathalye/porcupine"
)

// An operation has neither End nor Output if its outcome is unknown.
type operation struct {
	Kind            string
	Value, Expected int64
	Begin           int64
	End, Output     *int64
}

func (op operation) apply(number int64) (after, output int64) {
	switch {
	case op.Kind == "put":
		return op.Value, 0
	case op.Kind == "add":
		return number + op.Value, number + op.Value
	case op.Kind == "replace" && number == op.Expected:
		return op.Value, 1
	case op.Kind == "replace":
		return number, 0
	default:
		return number, number
	}
}

var model = porcupine.Model{
	Init: func() any { return int64(0) },
	Step: func(state, input, _ any) (bool, any) {
		op := input.(operation)
		after, output := op.apply(state.(int64))
		return op.Output == nil || *op.Output == output, after
	},
}

func isLinearizable(operations []operation) bool {
	var history []porcupine.Operation
	for _, op := range operations {
		end := int64(math.MaxInt64) // after all others is as good as never
		if op.End != nil {
			end = *op.End
		}
		history = append(history, porcupine.Operation{Input: op, Call: op.Begin, Return: end})
	}
	return porcupine.CheckOperations(model, history)
}

func main() {
	for input := json.NewDecoder(os.Stdin); ; {
		var operations []operation
		if err := input.Decode(&operations); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		fmt.Println(isLinearizable(operations))
	}
}
