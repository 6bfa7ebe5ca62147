// The page is offline while any of its parts is waiting for the server.

const waiting = new Set();
const listeners = [];

const isOnline = () => waiting.size === 0;

export function setReachable(part, reachable) {
  const wasOnline = isOnline();
  if (reachable) waiting.delete(part);
  else waiting.add(part);
  if (wasOnline !== isOnline()) listeners.forEach((listener) => listener(!wasOnline));
}

export const onConnectionChange = (listener) => listeners.push(listener);
