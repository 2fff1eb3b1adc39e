// The address holds the whole view, so that any view can be shared as a link.

/** @typedef {Record<string, string | undefined>} Route */
/** @typedef {Record<string, string | number | null | undefined>} RouteParts */

/** @returns {Route} */
export function currentRoute() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(parameters);
}

/** @param {RouteParts} route */
export function hrefOf(route) {
  const given = Object.entries(route).filter(([, value]) => value != null && value !== "");
  return `#${new URLSearchParams(given.map(([key, value]) => [key, String(value)]))}`;
}

/**
 * Another node keeps the switches, and starts with its own hops.
 * @param {Subject} node
 */
export function hrefOfNode(node) {
  const { indirect, colour } = currentRoute();
  return hrefOf({ id: node.id, indirect, colour });
}

/**
 * For a control that has redrawn its own part of the page.
 * @param {RouteParts} changes
 */
export function noteInRoute(changes) {
  history.replaceState(null, "", hrefOf({ ...currentRoute(), ...changes }));
}

/** @param {RouteParts} changes */
export function changeRoute(changes) {
  location.replace(hrefOf({ ...currentRoute(), ...changes }));
}
