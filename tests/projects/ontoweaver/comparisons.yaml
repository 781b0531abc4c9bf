# record.py runs OntoWeaver on these, and keeps its graphs in comparisons.json.
null words and rows without a subject:
  data: |
    id,town,note
    a,NA,null
    ,Oslo,lost
    N/A,Rome,lost
    007,None,n/a
    b,Bern,kept
  mapping: |
    entry: {map: {field: id, to_node: shop}}
    transformers:
      - map: {fields: town, to_target: town, via_edge: in, reverse_link: has}
      - map: {column: note, to_property: note, for_nodes: [shop, town, in, has]}
row numbers around blank lines:
  affix: suffix
  data: "x,y\na,1\n\nb,2\n\n\nc,\"3\n4\"\nd,5\n"
  mapping: |
    row: {rowIndex: {to_subject: line}}
    transformers:
      - map: {column: x, to_object: letter, via_relation: has}
      - rowIndex: {to_property: number, for_object: letter}
several subjects and columns:
  affix: prefix
  data: |
    a,b,tags,more
    p;q,r,x y,z
    s,,nan x,
  mapping: |
    row: {split: {columns: [a, b], separator: ";", to_subject: thing}}
    transformers:
      - split: {columns: [tags, more], to_object: tag, via_relation: tagged}
      - map: {columns: [a, b], to_property: cells}
    metadata: [{add_source_column_names_as: from}, {origin: here}]
arithmetic:
  data: |
    id,x,y
    a,4,5
    b,-2.5,2
    c,1e3,0.1
  mapping: |
    row: {map: {column: id, to_subject: sum}}
    transformers:
      - maths: {operation: "{x} + {y}", to_property: added}
      - maths: {operation: "round({x} / {y})", to_property: rounded}
      - maths: {operation: "trunc({x}) * 2", to_property: doubled}
      - maths: {operation: "{x}^2 * PI - abs(cos({y}))", to_property: mixed}
      - maths: {operation: "2^3^2 + {y}", to_object: power, via_relation: gives}
letter case after match:
  affix: suffix
  data: |
    id,word
    1,big APPLE pie
    2,Small o'neil
    3,other
  mapping: |
    row: {map: {column: id, to_subject: row}}
    transformers:
      - upper:
          column: word
          match:
            - ^big: {to_object: large, via_relation: is}
            - "[Sb]": {to_object: little, via_relation: seems, final_type: tiny}
      - capitalize: {column: word, to_property: title}
      - lower_capitalize: {column: word, to_property: again}
      - lower: {column: word, to_property: quiet, for_object: little}
an empty cell to match:
  data: |
    id,kind,pet,answer
    1,cat,Tom,yes
    2,,Rex,
    3,dog,Fido,no
  mapping: |
    row:
      map:
        id_from_column: id
        match_type_from_column: kind
        match:
          - cat: {to_subject: catlover}
          - ".*": {to_subject: other}
    transformers:
      - map:
          column: pet
          match_type_from_column: answer
          match:
            - ^yes: {to_object: pet, via_relation: loves}
            - ^no: {to_object: pet, via_relation: fears}
      - map: {column: kind, to_property: kind}
split, then translate or replace:
  data: |
    id,codes
    1,"a, b,c"
    2,c-1;d 2
  mapping: |
    row: {map: {column: id, to_subject: row}}
    transformers:
      - split_translate:
          {column: codes, separator: "[,;]", translations: {a: Ash, b: 1.50, c: yes}, to_object: tree, via_relation: has}
      - split_replace: {column: codes, separator: "[,;]", forbidden: '(\d)', substitute: '<\1>', to_property: marked}
      - split_replace: {column: codes, separator: ";", to_property: bare}
booleans, constants and formats:
  data: |
    id,flag,n
    1,True,1
    2,no,0
    3,maybe,2
  mapping: |
    row: {cat_format: {format_string: "{{{id}}}-{n}", to_subject: row}}
    transformers:
      - boolean: {column: flag, consider_true: [true], consider_false: ["no"], to_property: flag}
      - boolean: {column: n, consider_true: [1], consider_false: [0], output_true: on, output_false: nil, to_property: n}
      - string: {value: 2.50, to_property: version}
      - string: {value: hub, to_object: centre, via_relation: near}
      - cat: {columns: [flag, id], to_object: pair, via_relation: makes}
composed:
  affix: suffix
  data: |
    id,parts
    1,a-b; c d
    2,e
  mapping: |
    row: {map: {column: id, to_subject: row}}
    transformers:
      - compose:
          column: parts
          call: [{split: {separator: ";"}}, {replace: {substitute: _}}, upper]
          to_object: part
          via_relation: has
      - compose:
          column: parts
          call: [{split: {separator: ";"}}, {translate: {translations: {e: eve}, on_unknown_value: keep}}, capitalize]
          to_property: words
composed with a final type:
  affix: suffix
  data: |
    id,boss
    ann,bob
  mapping: |
    row: {compose: {column: id, call: [upper], to_subject: worker, final_type: person}}
    transformers:
      - compose: {column: boss, call: [upper], to_object: chief, final_type: person, via_relation: under}
edges from another target:
  data: |
    id,genes,drug,kind
    1,g1;g2,d1,a
    2,g3,d2,b
  mapping: |
    row: {map: {column: id, to_subject: case}}
    transformers:
      - split: {column: genes, separator: ";", to_object: gene, via_relation: has}
      - map: {column: drug, from_source: gene, to_object: drug, via_relation: hit_by, reverse_relation: hits}
      - map:
          column: kind
          match:
            - a: {to_object: first, via_relation: is_a, from_subject: drug}
            - b: {to_object: second, via_relation: is_b}
      - cat: {columns: [id, kind], from_subject: case, to_object: code, via_relation: coded}
      - cat: {columns: [kind, id], from_subject: nowhere, to_object: alone, via_relation: never}
      - map: {column: kind, to_property: kind, for_edge: hit_by}
names:
  data: |
    id,who
    1,Ada Lovelace
    2,"Lovelace, Ada"
    3,LOVELACE Ada
    4,Ada LOVELACE
    5,Ludwig van Beethoven
    6,"van Beethoven, Ludwig"
    7,John F. Kennedy
    8,J. R. R. Tolkien
    9,Tolkien J. R.
    10,Martin Luther King Jr.
    11,Jean-Paul Sartre
    12,Charles de GAULLE
    13,Gabriel GARCIA MARQUEZ
    14,GARCIA MARQUEZ Gabriel
    15,J. Edgar Hoover
    16,Kennedy John F.
    17,Plato
    18,ada lovelace
    19,Jean d' Alembert
    20,Conan O'Brien
    21,Émile Zola
    22,Anna Maria Luisa Medici
    23,Johannes van der Waals
    24,"SAND, George"
    25,Jean-Luc GODARD-MIEVILLE
  mapping: |
    row: {map: {column: id, to_subject: row}}
    transformers:
      - western_name: {column: who, to_property: written}
checked output:
  data: |
    id,code
    1,AB1
    2,ab2
    3,AB345
    4,XB1
  mapping: |
    row: {map: {column: id, to_subject: row}}
    transformers:
      - map:
          column: code
          to_object: code
          via_relation: has
          validate_output: {checks: {str_matches: "[A-Z]+", notin: [XB1], str_length: {min_value: 1, max_value: 4}}}
json lists that are paired by position:
  file: data.json
  data: '{"ids": [1, 2], "towns": ["Oslo", null], "sizes": [1.5, 3]}'
  mapping: |
    row: {map: {column: "ids[*]", to_subject: shop}}
    transformers:
      - map: {column: towns, to_object: town, via_relation: in}
      - map: {column: "sizes[*]", to_property: size, for_object: town}
json at the top, with nested keys:
  file: data.json
  data: '{"a": {"b": [{"id": "x", "at": {"town": "Oslo"}, "tags": ["p", "q r"]}, {"id": "y", "at": {"town": "NA"}, "tags": []}]}}'
  mapping: |
    row: {map: {column: "a.b[*].id", to_subject: shop}}
    transformers:
      - map: {column: "a.b[*].at.town", to_object: town, via_relation: in}
      - split: {column: "a.b[*].tags", to_object: tag, via_relation: tagged}
an unnamed column, and one that is not there:
  file: data.tsv
  data: "\tx\tdeep\n0\ta\t{\"k\": {\"a b\": \"v\"}}\n"
  mapping: |
    row: {map: {column: "Unnamed: 0", to_subject: row}}
    transformers:
      - map: {columns: [x, gone], to_object: letter, via_relation: has}
      - nested: {keys: [deep, k, a b], to_property: found}
