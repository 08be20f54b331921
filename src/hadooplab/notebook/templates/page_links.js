function (route, port, daemonUrl) {
  const mend = (url) => {
    url = String(url);
    if (url.startsWith(location.origin + "/")) url = url.slice(location.origin.length);
    if (url.startsWith(route)) return url;
    if (/^\/(?!\/)/.test(url)) return route + port + url;
    return url.replace(new RegExp(daemonUrl), (all, host, other) => route + other);
  };
  const open = XMLHttpRequest.prototype.open;
  XMLHttpRequest.prototype.open = function (method, url, ...rest) {
    return open.call(this, method, mend(url), ...rest);
  };
  new MutationObserver(() => {
    for (const link of document.querySelectorAll("a[href]")) {
      const url = link.getAttribute("href");
      if (mend(url) !== url) link.setAttribute("href", mend(url));
    }
  }).observe(document.documentElement, { childList: true, subtree: true });
}
