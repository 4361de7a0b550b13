"""The programs that one would write without bankwire, for speed.py to run as processes.

python benchmarks/peer_programs.py classify MODELS_FOLDER ROWS.jsonl
python benchmarks/peer_programs.py worker PIPELINE.joblib REDIS_URL
"""

import json
import sys

CLASSES = ("Banking", "Global", "Governmental", "Non-Banking")


def prose(row):
    return f"{row.get('title', '')} {row.get('summary', '')} {row.get('body', '')}"


def classify(folder, rows_file):
    from itertools import islice

    import fasttext

    models = {each: fasttext.load_model(f"{folder}/{each}") for each in ("label", "topic", "risk")}
    with open(rows_file, encoding="utf-8") as lines:  # noqa: PTH123
        while rows := list(map(json.loads, islice(lines, 500))):
            texts = [prose(row).lower().replace("\n", " ") for row in rows]
            for question, model in models.items():
                answers = model.predict(texts, k=-1 if question == "label" else 1)
                for row, labels, chances in zip(rows, *answers, strict=True):
                    row[question] = labels[0]
                    row[f"{question}_probabilities"] = dict(
                        zip(labels, chances.tolist(), strict=True)
                    )
            sys.stdout.writelines(json.dumps(row) + "\n" for row in rows)


def worker(model_file, url):
    import joblib
    import redis

    model, server = joblib.load(model_file), redis.from_url(url, protocol=2, decode_responses=True)
    server.xgroup_create("bankwire:articles", "workers", "0", mkstream=True)
    while True:
        reply = server.xreadgroup("workers", "plain", {"bankwire:articles": ">"}, 500, 500)
        if not reply:
            continue
        entry_ids, rows = zip(*reply[0][1], strict=True)
        pipeline = server.pipeline()
        for row, chances in zip(rows, model.predict_proba(map(prose, rows)).tolist(), strict=True):
            row.pop("body", None)
            row["probabilities"] = dict(zip(CLASSES, chances, strict=True))
            row["label"] = max(CLASSES, key=row["probabilities"].get)
            data = json.dumps(row)
            for stream in ("bankwire:tagged", f"bankwire:tagged:{row['label'].lower()}"):
                pipeline.xadd(stream, {"data": data})
                pipeline.publish(stream, data)
        pipeline.xack("bankwire:articles", "workers", *entry_ids)
        pipeline.execute()


if __name__ == "__main__":
    {"classify": classify, "worker": worker}[sys.argv[1]](*sys.argv[2:])
