cluster: [{gpu: A30-24GB, gpus: 2, mig: dynamic}]
workload: [{file: second, as_mig: true}]
resample: days
#second
name,arrival,duration,resource,count
a,2026-03-02 10:00:00,1h,gpu,0.25
b,2026-03-03 11:00:00,2h,gpu,0.5
c,2026-03-04 12:00:00,30m,gpu,1
