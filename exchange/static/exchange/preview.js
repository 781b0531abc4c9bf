// OpenRefine leaves the # of a concept's URI unescaped, so the server saw only what comes before it.
if (location.hash) location.replace(`${location.pathname}${location.search}%23${location.hash.slice(1)}`);
