//! Queues under real threads: deliveries, races, a watchdog and measurement.
