cluster: [{count: 2, gpu: T4, gpus: 2}]
workload: [{file: second, timezone: "+01:00", from: "2026-03-02T09:10:00Z", gpu_types: {turing: T4}, shards_per_gpu: {turing: 4}, mps_per_gpu: 100}]
growth: 1.5
#second
JobID|Account|Submit|Start|End|AllocTRES
1|red|2026-03-02T09:00:00|2026-03-02T09:20:00|2026-03-02T11:20:00|cpu=4,gres/gpu:turing=2,gres/gpu=2,node=2
2|blue|2026-03-02T10:30:00|2026-03-02T10:30:00|2026-03-02T11:00:00|cpu=1,gres/shard:turing=1,gres/shard=1,node=1
2|blue|2026-03-02T11:00:00|2026-03-02T11:05:00|2026-03-02T11:30:00|cpu=1,gres/mps=50,node=1
