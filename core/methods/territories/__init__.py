"""Territories: connected, compact and of equal workload."""
