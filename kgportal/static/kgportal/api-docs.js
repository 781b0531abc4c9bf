const docs = document.getElementById("api-docs");

SwaggerUIBundle({
  domNode: docs,
  url: docs.dataset.schema,
  deepLinking: true,
  defaultModelsExpandDepth: -1,
  validatorUrl: null,
  // Its own component puts a link inside a button, which screen readers cannot tell apart.
  plugins: [({ React }) => ({ components: { DeepLink: ({ text }) => React.createElement("span", null, text) } })],
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = docs.dataset.csrf;
    return request;
  },
});
