// Keeps the autotuner's results across page loads. They are only a cache, so a store that is missing,
// forbidden, damaged or slow is no error.

const database = "weft";
const table = "tuning";
const key = "results";
const patienceMs = 250;

function request<T>(pending: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    pending.onsuccess = () => resolve(pending.result);
    pending.onerror = () => reject(pending.error);
  });
}

async function withTable<T>(mode: IDBTransactionMode, use: (store: IDBObjectStore) => IDBRequest<T>): Promise<T> {
  const opening = indexedDB.open(database, 1);
  opening.onupgradeneeded = () => opening.result.createObjectStore(table);
  const connection = await request(opening);
  try {
    return await request(use(connection.transaction(table, mode).objectStore(table)));
  } finally {
    connection.close();
  }
}

export async function loadTuning(): Promise<string> {
  const stored = await new Promise((resolve) => {
    const timer = setTimeout(resolve, patienceMs);
    withTable<unknown>("readonly", (store) => store.get(key))
      .then(resolve, resolve)
      .finally(() => clearTimeout(timer));
  });
  return typeof stored === "string" ? stored : "";
}

export function saveTuning(results: string): void {
  withTable("readwrite", (store) => store.put(results, key)).catch(() => undefined);
}
