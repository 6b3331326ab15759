"""The file formats by name and suffix, apart from the readers, which are slow to import."""

FORMATS = ("tu", "adjacency", "graph6", "sparse6", "npy", "graphml", "gml", "json", "edgelist")

FORMAT_OF_SUFFIX = {
    ".txt": "text",  # adjacency text, graph6 or an edge list: the content decides
    ".g6": "graph6",
    ".graph6": "graph6",
    ".s6": "sparse6",
    ".sparse6": "sparse6",
    ".npy": "npy",
    ".graphml": "graphml",
    ".gml": "gml",
    ".json": "json",
    ".csv": "edgelist",
    ".tsv": "edgelist",
    ".edges": "edgelist",
    ".edgelist": "edgelist",
}
