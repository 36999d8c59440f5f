"""Rebalancing by SMOTE and random under-sampling."""
