// An implementation that is not Python, and never sees its data: it sends circuits to the machine.
// Check it with: qmlspec check "exec:node examples/node/machine.js"
const readline = require("node:readline");

const lines = readline.createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const send = (message) => console.log(JSON.stringify(message));
const receive = async () => JSON.parse((await lines.next()).value ?? "null");
const range = (length) => [...Array(length).keys()];

async function run(statements, shots) {
  send({ machine: { qasm: `OPENQASM 3; include "stdgates.inc"; ${statements.join(" ")}`, shots } });
  const { counts, error } = await receive();
  if (error) throw new Error(error);
  return counts;
}

// Phase estimation of the oracle, which is a gate that the machine knows by its name.
async function phase({ gate, qubits, eigenstate }, { epsilon, failure }) {
  const bits = Math.ceil(-Math.log2(epsilon));
  const system = range(qubits).map((i) => `q[${i}]`).join(", ");
  const statements = [`qubit[${qubits}] q; qubit[${bits}] r; bit[${bits}] y;`];
  statements.push(`${eigenstate.gate} ${system}; h r;`);
  for (const i of range(bits)) {
    // r[i] gets the power that shows bit i of the outcome, once the lower bits are taken off.
    statements.push(`ctrl @ pow(${2 ** (bits - 1 - i)}) @ ${gate} r[${i}], ${system};`);
    for (const j of range(i)) statements.push(`cp(-pi / ${2 ** (i - j)}) r[${j}], r[${i}];`);
    statements.push(`h r[${i}];`);
  }
  // The nearest grid point has probability 0.405 or more, and all but the two nearest 0.19 or
  // less, so these outvote it with probability under exp(−shots/25).
  const counts = await run([...statements, "y = measure r;"], Math.ceil(-25 * Math.log(failure)));
  const commonest = Object.keys(counts).reduce((a, b) => (counts[b] > counts[a] ? b : a));
  return parseInt(commonest, 2) / 2 ** bits;
}

const description = {
  protocol: 1,
  sealed: true,
  operations: { phase: { keywords: ["epsilon", "failure", "machine"] } },
  limits: { phase: { epsilon: { range: [0.001, 0.5] } } },
  versions: { node: process.versions.node },
};

async function answer(request) {
  if (request.request === "describe") return description;
  try {
    return { result: await phase(request.data[0].oracle, request.settings) };
  } catch (error) {
    return { error: String(error), traceback: error.stack };
  }
}

(async () => {
  for (let request; (request = await receive()); ) send(await answer(request));
})();
