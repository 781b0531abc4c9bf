title: Tool registry
priority: 1
fetch: {file: files/tools.json}
read: {records: tools}

nodes:
  tool:
    type: Tool
    id: {template: "tool:{slug}"}
    name: name
    properties:
      description: about
      url: {template: "https://example.org/tools/{slug}"}
      language: languages
      activity: {column: functions, table: activities}
      keyword: tags
  provider:
    type: Provider
    id: {template: "provider:{maker}"}
    name: maker

edges:
  - {from: tool, relation: provider, to: provider}
