# Everything in this project is invented.
name: Demo catalogue
base_iri: https://example.org/demo/
prefixes:
  schema: https://schema.org/

vocabularies:
  activities: {file: vocabularies/activities.ttl}
  languages: {file: vocabularies/languages.ttl}

types:
  Item: {iri: "schema:CreativeWork"}
  Course: {is_a: Item, iri: "schema:Course"}
  Tool: {is_a: Item, iri: "schema:SoftwareApplication"}
  Provider: {iri: "schema:Organization"}

properties:
  description: {iri: "schema:description"}
  published: {type: date, iri: "schema:datePublished"}
  hours: {type: integer}
  url: {type: url, iri: "schema:url"}
  activity: {vocabularies: [activities]}
  language: {vocabularies: [languages], iri: "schema:inLanguage"}

relations:
  provider: {from: Item, to: Provider, iri: "schema:provider"}
  teaches: {from: Course, to: Tool, iri: "schema:teaches"}
